# A throwaway server for integration tests: see docs/testing.md.
name: minutebook-testing

services:
  minutebook:
    build:
      context: .
      args:
        PROFILE: testing
    command: [serve, --temporary]
    environment:
      MINUTEBOOK_API_KEYS: ${MINUTEBOOK_API_KEY:-test-key}
    ports:
      - 127.0.0.1:${MINUTEBOOK_PORT:-8000}:8000
    healthcheck:
      interval: 1s
