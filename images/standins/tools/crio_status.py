"""What `crio status` was before 1.29."""

from standins.call import Tool
from standins.tools import crio

tool = Tool()
tool.command("info")(crio.info)
