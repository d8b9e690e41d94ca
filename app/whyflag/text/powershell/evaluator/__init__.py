"""Works out values from pure operations. Nothing here has an effect outside its own memory."""
