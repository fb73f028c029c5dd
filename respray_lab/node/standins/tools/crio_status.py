"""What `crio status` was before 1.29."""

from respray_lab.node.standins.call import Tool
from respray_lab.node.standins.tools import crio

tool = Tool()
tool.command("info")(crio.info)
