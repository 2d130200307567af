"""How the code graph's call edges compare with those that other tools find."""
