version: 1
git: true
