"""What is made of text: facts, corrections, conflicts and tool errors. Nothing here touches a store."""
