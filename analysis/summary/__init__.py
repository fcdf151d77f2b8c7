"""What happened over a period. `facts` gathers it, `wording` says it, and `schedules` sends it."""
