"""What Arcloop keeps of each Label Studio project, and does with it short of training."""
