"""What people look at: the scene, and its widgets, figures, still pictures and report."""
