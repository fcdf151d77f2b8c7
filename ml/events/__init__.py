"""From scores to incidents, with their reasons, and which incidents are alike."""
