// The queues of the cells and the nodes that are fetched ahead do not overflow.
no_overflow cells (reset, u_memory.u_free_list.u_ahead.push, u_memory.u_free_list.u_ahead.level);
no_overflow nodes (reset, u_lists.u_free_nodes.u_ahead.push, u_lists.u_free_nodes.u_ahead.level);
