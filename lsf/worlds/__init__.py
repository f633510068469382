"""What a robot acts in. Nothing here knows a learner."""
