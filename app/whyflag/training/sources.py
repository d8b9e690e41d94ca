"""The public repositories that give PowerShell, and the one role that each has."""

from typing import Literal, NamedTuple

BenignRole = Literal["train", "calibration", "held-out"]
Role = BenignRole | Literal["attack-tools", "attack-commands"]  # attacks are only trained on


class Source(NamedTuple):
    repository: str
    role: Role
    terms: str
    paths: str = r"\.(psm?1|md)$"  # from Markdown, the fenced PowerShell blocks are read
    most: int = 600


_SCRIPTS = r"\.psm?1$"
_SCOOP_MANIFESTS = r"^bucket/.*\.json$|\.ps1$"
_STEALERS = r"/(credentials|exfiltration|remote_access|phishing)/.*\.ps1$"

SOURCES = [
    Source(
        "MicrosoftDocs/PowerShell-Docs",
        "train",
        "CC-BY-4.0, code MIT",
        r"^reference/(5\.1|docs-c).*\.md$",
        3500,
    ),
    Source("MicrosoftDocs/Virtualization-Documentation", "train", "CC-BY-4.0, code MIT"),
    Source("PowerShell/PowerShell", "train", "MIT"),
    Source("chocolatey-community/chocolatey-packages", "train", "Apache-2.0"),
    Source("chocolatey/boxstarter", "train", "Apache-2.0"),
    Source("ScoopInstaller/Extras", "train", "Unlicense", _SCOOP_MANIFESTS),
    Source("ScoopInstaller/Scoop", "train", "Unlicense or MIT"),
    Source("actions/runner-images", "train", "MIT"),
    Source("appveyor/build-images", "train", "MIT"),
    Source("StefanScherer/packer-windows", "train", "MIT", r"\.(psm?1|cmd|bat)$"),
    Source("fleschutz/PowerShell", "train", "CC0-1.0", r"\.ps1$", 700),
    Source("ansible-collections/ansible.windows", "train", "GPL-3.0"),
    Source("dataplat/dbatools", "train", "MIT", most=300),
    Source("ChrisTitusTech/winutil", "train", "MIT"),
    Source("W4RH4WK/Debloat-Windows-10", "train", "Beerware"),
    Source("OSDeploy/OSD", "train", "GPL-3.0", _SCRIPTS),
    Source("PSAppDeployToolkit/PSAppDeployToolkit", "train", "LGPL-3.0", _SCRIPTS),
    Source("RamblingCookieMonster/PowerShell", "train", "MIT"),
    Source("proxb/PowerShell_Scripts", "train", "MIT"),
    Source("gangstanthony/PowerShell", "train", "MIT"),
    Source("MicksITBlogs/PowerShell", "train", "MIT"),
    Source("MSEndpointMgr/Intune", "train", "MIT"),
    Source("amidaware/community-scripts", "train", "MIT"),
    Source("rmbolger/Posh-ACME", "train", "MIT", _SCRIPTS),
    Source("MScholtes/TechNet-Gallery", "train", "none stated"),
    Source("davehull/Kansa", "train", "Apache-2.0"),
    Source("Badgerati/Pode", "train", "MIT", most=400),
    Source("AutomatedLab/AutomatedLab", "train", "MIT", _SCRIPTS, 300),
    Source("guyrleech/Microsoft", "train", "MIT", _SCRIPTS),
    Source("microsoft/SDN", "train", "MIT", _SCRIPTS),
    Source("gwblok/garytown", "train", "MIT", _SCRIPTS, 400),
    Source("andrew-s-taylor/public", "train", "GPL-3.0", _SCRIPTS),
    Source("microsoft/PowerStig", "train", "MIT", _SCRIPTS, 100),
    Source("Azure/RDS-Templates", "train", "MIT", _SCRIPTS),
    Source("PowerShell/PSDscResources", "train", "MIT", _SCRIPTS),
    Source("Romanitho/Winget-AutoUpdate", "train", "MIT", _SCRIPTS),
    Source("webmd-health-services/Carbon", "train", "Apache-2.0", _SCRIPTS),
    Source("MicrosoftDocs/office-docs-powershell", "calibration", "CC-BY-4.0, code MIT", most=700),
    Source("microsoft/CSS-Exchange", "calibration", "MIT"),
    Source("microsoft/navcontainerhelper", "calibration", "MIT"),
    Source("Azure/azure-docs-powershell-samples", "calibration", "MIT"),
    Source("dotnet/arcade", "calibration", "MIT"),
    Source("ansible-collections/community.windows", "calibration", "GPL-3.0"),
    Source("chocolatey/choco", "calibration", "Apache-2.0"),
    Source("ScoopInstaller/Main", "calibration", "Unlicense", _SCOOP_MANIFESTS),
    Source("lazywinadmin/PowerShell", "calibration", "MIT"),
    Source("dfinke/ImportExcel", "calibration", "Apache-2.0"),
    Source("stevencohn/WindowsPowerShell", "calibration", "MPL-2.0"),
    Source("JayRHa/EndpointAnalyticsRemediationScripts", "calibration", "MIT"),
    Source("nickrod518/PowerShell-Scripts", "calibration", "none stated"),
    Source("cloudbase/windows-imaging-tools", "calibration", "Apache-2.0"),
    Source(
        "MicrosoftDocs/windows-powershell-docs", "held-out", "CC-BY-4.0, code MIT", r"2025-ps/.*\.md$", 1000
    ),
    Source("microsoft/azure-pipelines-tasks", "held-out", "MIT"),
    Source("jhochwald/PowerShell-collection", "held-out", "BSD-3-Clause"),
    Source("pester/Pester", "held-out", "Apache-2.0"),
    Source("vmware/PowerCLI-Example-Scripts", "held-out", "BSD-2-Clause"),
    Source("adbertram/Random-PowerShell-Work", "held-out", "none stated"),
    Source("ruudmens/LazyAdmin", "held-out", "MIT"),
    Source("EvotecIT/PSSharedGoods", "held-out", "MIT", _SCRIPTS),
    Source("mkevenaar/chocolatey-packages", "held-out", "Apache-2.0"),
    Source("dsccommunity/ComputerManagementDsc", "held-out", "MIT"),
    Source("Raphire/Win11Debloat", "held-out", "MIT"),
    Source("BornToBeRoot/PowerShell", "held-out", "GPL-3.0"),
    Source("PowerShellMafia/PowerSploit", "attack-tools", "BSD-3-Clause", r"^(?!tests|scriptmod).*\.ps1$"),
    Source("samratashok/nishang", "attack-tools", "GPL-3.0", r"^(?!utility|misc|prasadhak).*\.ps1$"),
    Source("EmpireProject/Empire", "attack-tools", "BSD-3-Clause", r"^data/(?!.*/fun/).*\.ps1$"),
    Source("nettitude/PoshC2", "attack-tools", "BSD-3-Clause", r"\.ps1$"),
    Source(
        "FuzzySecurity/PowerShell-Suite",
        "attack-tools",
        "BSD-3-Clause",
        r"(uac|ms1|masq|inject|hollow|eidolon|token).*\.ps1$",
    ),
    Source("S3cur3Th1sSh1t/Creds", "attack-tools", "none stated", r"^(?!helpers).*\.ps1$"),
    Source("r00t-3xp10it/redpill", "attack-tools", "none stated", r"^(?!lib/misc|utils).*\.ps1$"),
    Source("hak5/usbrubberducky-payloads", "attack-tools", "Hak5's licence", _STEALERS),
    Source("hak5/bashbunny-payloads", "attack-tools", "Hak5's licence", _STEALERS),
    Source(
        "beigeworm/Powershell-Tools-and-Toys",
        "attack-tools",
        "MIT",
        r"^(discord|telegram|phishing|reverse).*\.ps1$",
    ),
    Source("enigma0x3/Misc-PowerShell-Stuff", "attack-tools", "BSD-3-Clause", _SCRIPTS),
    Source("Arno0x/PowerShellScripts", "attack-tools", "none stated", _SCRIPTS),
    Source("xorrior/RandomPS-Scripts", "attack-tools", "BSD-3-Clause", _SCRIPTS),
    Source("rvrsh3ll/Misc-Powershell-Scripts", "attack-tools", "MIT", _SCRIPTS),
    Source("rapid7/rex-powershell", "attack-tools", "BSD-3-Clause", r"\.ps1\.template$"),
    Source("S3cur3Th1sSh1t/Amsi-Bypass-Powershell", "attack-tools", "none stated", r"\.md$"),
    Source("redcanaryco/atomic-red-team", "attack-commands", "MIT", r"^atomics/T[\d.]+/T[\d.]+\.yaml$"),
    Source(
        "dessertlab/powershell-offensive-code-generation",
        "attack-commands",
        "GPL-3.0",
        r"00-dataset/txt/.*\.out$",
    ),
    Source("swisskyrepo/InternalAllTheThings", "attack-commands", "none stated", r"\.md$"),
]
