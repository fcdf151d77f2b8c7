"""What every stage needs: errors, progress and the compute device."""
