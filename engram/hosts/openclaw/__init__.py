"""OpenClaw: its plugin, installer and checks."""
