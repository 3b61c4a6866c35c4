name: Tools
description: Rust, Node.js and a JDK
runs:
  using: composite
  steps:
    - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt --target x86_64-pc-windows-msvc --no-self-update
      shell: bash
    - uses: actions/setup-node@v5
      with:
        node-version: 22
        cache: npm
    - uses: actions/setup-java@v5
      with:
        distribution: temurin
        java-version: 17
