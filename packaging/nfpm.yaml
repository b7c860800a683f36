# What all packages share. packaging/release adds each one's name, version,
# dependencies and contents.
platform: linux
version_schema: none
section: vcs
priority: optional
maintainer: The git discern project <git-discern@example.invalid>
rpm:
  # The default is the machine's name, which would make builds differ.
  buildhost: reproducible
