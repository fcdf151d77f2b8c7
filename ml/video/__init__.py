"""Files in, frames with trustworthy times out; and the MP4s and stills that people see.

Reading starts at `reader`: container → demuxing → decoding → timestamps → frame, with `video_file` or `sequences` as
the source. `playback` makes the copy for browsers, by remuxing or writing. `stills` and `views` read it, and
`export` joins several, under a `caption`.
"""
