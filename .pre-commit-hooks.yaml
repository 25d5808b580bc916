# A resource or a deleted file can break a plugin too, and pre-commit lists no deletions. So both always run.
# As Python hooks they are installed by packaging/backend.py, which fetches the binary or compiles it.
- id: arcus-check
  name: arcus check
  description: Fails on anything that a host would silently ignore.
  entry: arcus check
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
- id: arcus-build
  name: arcus build
  description: Keeps committed output up to date.
  entry: arcus build
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
