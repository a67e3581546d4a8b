"""What runs Somtum: hook dispatch, injection into an agent's context, installation and the worker."""
