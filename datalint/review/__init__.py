"""What helps a person to judge an audit's findings. None of it changes a verdict, and none is computed unasked."""
