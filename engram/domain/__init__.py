"""The things that memory is made of, and their rules. Nothing here touches a store or a model."""
