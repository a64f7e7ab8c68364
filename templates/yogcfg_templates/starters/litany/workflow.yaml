# What the engine does on each event.
events:
  user_message: [dispatch(worker)]
  worker_return: [deliver_result]
  worker_flush: [dispatch(compactor)]
  compactor_return: [land_compaction]
budgets:
  max_depth: 4
