"""Which delegate runs each network: board profiles, saved tuning and fallback."""
