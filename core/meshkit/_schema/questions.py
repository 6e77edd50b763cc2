"""What an agent asks of a person."""

from meshkit._schema.shape import Shape


class QuestionOption(Shape, frozen=True):
    """One answer that a question offers."""

    label: str
    description: str = ""


class AgentQuestion(Shape, frozen=True):
    """A question from the agent, or one field of an MCP server's form."""

    text: str
    header: str = ""
    """A title of a word or two."""
    options: tuple[QuestionOption, ...] = ()
    multiple: bool = False
    """Whether several options may be chosen."""
    free_text: bool = False
    """Whether the answer may be other than an option's label."""
    secret: bool = False
    """Whether the answer is for the provider alone. meshkit never shows or stores it."""
    id: str = ""
    """What `Agent.answer` takes. meshkit sets it."""
