"""MuJoCo robots: reading anyone's MJCF, and deriving what learning needs from it."""
