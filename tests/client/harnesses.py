"""Stand-ins for the harnesses: just the names that an arm imports, as files of a checkout."""

OMB = {
    "memory_bench/memory/__init__.py": "REGISTRY = {}",
    "memory_bench/memory/base.py": "class MemoryProvider: pass",
    "memory_bench/models.py": """
from collections import namedtuple
Document = namedtuple("Document", "id content user_id messages timestamp context", defaults=[None] * 4)
""",
    "memory_bench/cli.py": """
import sys
from memory_bench.memory import REGISTRY
def app(): print(sys.argv[1:], list(REGISTRY))
""",
}

AMA_BENCH = {
    "src/method/base_method.py": "class BaseMethod: pass",
    "src/method_register.py": "REGISTRY = {}\nregister_method = REGISTRY.__setitem__",
    "src/run.py": """
import sys
from src.method_register import REGISTRY
if __name__ == "__main__": print(sys.argv[1:], list(REGISTRY))
""",
}

_AGENTS = {
    "agents/__init__.py": "",
    "agents/base_agent.py": """
class BaseAgent:
    def __init__(self, client, model_name): self.client, self.model_name = client, model_name
""",
}

UNIFIED_MEMORY_AGENT = _AGENTS | {
    "config.py": "class AgentRegistry: _AGENT_SPECS = {}",
    "evaluate_async.py": "import config, sys; print(sys.argv[1:], list(config.AgentRegistry._AGENT_SPECS))",
}

ARENA = _AGENTS | {
    "agents/registry.py": """
from collections import namedtuple
AgentSpec = namedtuple("AgentSpec", "name module_name class_name default_model default_concurrency env_defaults")
SPECS = {"rag": AgentSpec(*[None] * 6)}
""",
    "evaluate_async.py": "import agents.registry, sys; print(sys.argv[1:], list(agents.registry.SPECS)[1:])",
}

AGENT_MEMORY_BENCH = {
    "harness/instructions.py": "def compose(arm, sentence): return f'Protocol. {sentence}'",
    "harness/gate.py": "from types import SimpleNamespace as AdmissionSignal",
    "harness/adapters/base.py": """
from types import SimpleNamespace
ArmSpec = CorpusManifest = IngestReport = SimpleNamespace
class MemoryAdapter: pass
""",
}
