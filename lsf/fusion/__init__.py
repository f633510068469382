"""Learning Strategy Fusion: Algorithm 1, its selection, its library and its strategies."""
