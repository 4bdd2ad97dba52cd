"""An open home: its stores and models wired together, its sessions, periods and tombstones."""
