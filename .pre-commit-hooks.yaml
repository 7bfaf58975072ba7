- id: pinlag
  name: pinlag scan
  description: Fails a commit that opens a sandbox engine's pin to a known flaw. With --all-files, it judges the whole tree.
  entry: pinlag scan --base HEAD
  language: python
  pass_filenames: false
  always_run: true
