"""Run by Alembic, on the connection that `migration_config` was given."""

from alembic import context

from meshkit_host._store.schema import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
    transactional_ddl=True,
)
with context.begin_transaction():
    context.run_migrations()
