# The server on a Postgres of its own. Both secrets come from the environment or a .env file: see docs/operations.md.
services:
  server:
    build:
      context: .
      args:
        PROFILE: ${MINUTEBOOK_PROFILE:-default}
    environment:
      MINUTEBOOK_API_KEYS: ${MINUTEBOOK_API_KEYS:?set it to the keys that clients will send}
      MINUTEBOOK_DATABASE_URL: postgresql://minutebook@postgres/minutebook
      # Outside the URL, where it would need escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a password for the database}
      DASHSCOPE_API_KEY:
      OPENAI_API_KEY:
      MINUTEBOOK_WORKERS:
      MINUTEBOOK_RETENTION_DAYS:
    ports:
      - ${MINUTEBOOK_HOST:-127.0.0.1}:${MINUTEBOOK_PORT:-8000}:8000
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 1m

  postgres:
    image: pgvector/pgvector:pg18
    # The last three keep users' text out of the log: errors, statements and details all quote it.
    command: >-
      postgres -c max_connections=400 -c shared_buffers=512MB -c jit=off -c max_parallel_workers_per_gather=0
      -c log_min_messages=log -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_USER: minutebook
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a password for the database}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the image's first-run setup already answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=minutebook]
      interval: 2s
      retries: 60
    restart: unless-stopped
    stop_grace_period: 1m

volumes:
  postgres:
