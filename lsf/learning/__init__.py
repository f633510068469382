"""Update rules and function approximators: arrays in, arrays out."""
