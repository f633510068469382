"""Controllers: functions from an observation to servo targets. None of them touches a simulator."""
