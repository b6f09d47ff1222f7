format: 1
extends: wcep
name: wcep-dynamic
description: WCEP with summaries of any length.
token_limit: null
