"""What Python users call and hold."""
