"""What things look like: a pretrained image-text model, and the labels that it gives crops."""
