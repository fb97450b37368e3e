"""The method: messages become passages, terms and vectors; a query becomes ranked evidence."""
