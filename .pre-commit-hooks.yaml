- id: outerlayer-policy
  name: OuterLayer policy
  description: Checks that the files in .outerlayer/ load.
  entry: outerlayer policy check
  language: python
  files: ^\.outerlayer/
  # The files refer to one another, so the whole folder is checked.
  pass_filenames: false
