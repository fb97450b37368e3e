"""The Alembic migrations, installed as `minutebook_migrations`."""
