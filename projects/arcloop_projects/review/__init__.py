"""What the lead of an annotation team sees and does. The dashboard and the commands both call this."""
