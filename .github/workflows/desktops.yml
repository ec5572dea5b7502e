# Tests, builds and checks Fitwright on real Windows and macOS. Linux and Wine are covered by .ci/run.
name: Windows and macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - system: windows-latest
            python: .venv/Scripts/python
            program: dist/installed/fitwright-cli.exe
          - system: macos-latest
            python: .venv/bin/python
            program: dist/Fitwright.app/Contents/MacOS/fitwright
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - name: Keep line endings as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install NSIS
        if: runner.os == 'Windows'
        run: choco install nsis --yes --no-progress
      - name: Build
        run: python scripts/run.py build
      - uses: actions/upload-artifact@v4
        with:
          name: fitwright-${{ runner.os }}
          path: dist/fitwright-*
      - name: Test
        if: ${{ !cancelled() }}
        run: python scripts/run.py test
        env:
          QT_QPA_FONTDIR: ${{ runner.os == 'Windows' && 'C:\Windows\Fonts' || '' }} # offscreen, Qt finds none
      - name: Run the installer
        if: ${{ !cancelled() && runner.os == 'Windows' }}
        run: Start-Process -Wait (Get-Item dist/*-setup.exe).FullName "/S /D=$PWD\dist\installed"
      - name: Check the built command line
        if: ${{ !cancelled() }}
        run: ${{ matrix.python }} -m pytest -q tests/shipped/check_command_line.py
        env:
          FITWRIGHT_PROGRAM: ${{ matrix.program }}
