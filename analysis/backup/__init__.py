"""Backing up, restoring and verifying everything stored.

A backup is a folder:

    files/                               stored files by key, shared by its snapshots
    snapshots/TIME/database.sqlite3      the database at that moment, whichever database the site uses
    snapshots/TIME/manifest.json         checksums; written last, so a snapshot without one never happened
"""
