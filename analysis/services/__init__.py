"""Every write, with its rules. Views, jobs and commands are thin doors onto these."""
