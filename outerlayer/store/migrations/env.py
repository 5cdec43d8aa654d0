from alembic import context

from outerlayer.store import tables

context.configure(
    connection=context.config.attributes["connection"], target_metadata=tables.Job.metadata, render_as_batch=True
)
context.run_migrations()
