"""The manual's table of contents."""

CONTENTS = {
    "Tutorial": {"tutorial.md": "From a backup to a deployed fix"},
    "How to": {
        "importing.md": "Bring flows in",
        "workbench.md": "Read and tune a flow",
        "recommending.md": "Get a recommendation",
        "ci.md": "Check your settings in CI",
        "installation.md": "Describe your installation",
        "model-servers.md": "Ask your model server",
        "streaming.md": "Watch running flows",
        "deployment.md": "Run Chaintune",
    },
    "Explanation": {"how-it-works.md": "How it works"},
    "Reference": {
        "glossary.md": "Glossary",
        "settings.md": "The settings",
        "releases.md": "PentAGI's releases",
        "api.md": "Commands and APIs",
        "speed.md": "Speed and accuracy",
        "architecture.md": "Architecture",
    },
}
