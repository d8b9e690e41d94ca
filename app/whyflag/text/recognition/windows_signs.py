"""What shows PowerShell, a Windows command line or a batch file.

The patterns are for `plain` text that starts with a line end.
"""

import re

from whyflag.text.recognition.commands import (
    CMD_BUILT_INS,
    FALSE_CMDLETS,
    PORTABLE_PROGRAMS,
    POWERSHELL_ALIASES,
    SHARED_ALIASES,
    UNIX_FOLDERS,
    VERBS,
    WINDOWS_PROGRAMS,
)

_END = r"(?![^\s;|&)}])"  # of a command's name
_CMDLET = rf"(?=[a-z]++-)(?!{FALSE_CMDLETS}\b){VERBS}-[a-z][a-z\d_]++(?![./\\-]|[ ]--\w)"
_VARIABLE = r"\$(?:[\w:?]++|\{[^}\n${]++\})"
_TYPE = r"\[[a-z][\w.`+]*+(?:[ ]?\[[\w.,\[\] ]{0,200}\])?\]"
_STRING = r"""["']\x01*+["']"""
_OPERATOR = (
    r"-(?:[ci]?(?:replace|split|(?:not)?(?:match|like|contains|in)|eq|ne|[gl][et])"
    r"|join|f|b?(?:and|x?or)|as|is(?:not)?|sh[lr])\b"
)
_PATH = r"""(?: [a-z]:\\ | \\\\[\w.?$] | \\\?\?\\ | \\(?:systemroot|device)\\ | \.\.?\\\w | %\w++%\\
              | system32\\ | hk(?:lm|cu|cr|u|ey_\w++)[:\\] )"""

# Sure signs: these show a language whatever else the text holds.

POWERSHELL = re.compile(
    rf"""
      [\n;|&({{=] [ ]*+ (?:
          (?:[\w.]++\\|hyper-v\\)? {_CMDLET} (?![ ]*+[=:])
        | iex\b | {POWERSHELL_ALIASES} [ ]++ (?: [-$'"(] | \w++[:\\] )
        | [a-z.-]++`[a-z`.-]*+(?<!`){_END}                                   # backticks in a command's name
        | (?:{_TYPE}[ ]*+){{1,9}}+ [$('"@\d]                                 # a cast
        | \[(?:cmdletbinding|parameter|outputtype|validate\w++|allow\w++|alias)\(
        | param\s*+\(\s*+[$\[)] | (?:begin|process|dynamicparam|trap)\s*+\{{ | (?:trap|catch)[ ]*+\[
        | (?:function|filter|workflow)[ ]++\w++[:-]\w
        | (?:configuration|describe|context|it|task)[ ]++(?:\w++|{_STRING})\s*+(?:\{{|-[a-z]{{3}})
        | using[ ]++(?:namespace|module|assembly)[ ]++[\w.\\/"'\x01]++[ ]*+\n
        | foreach[ ]*+\([ ]*+{_VARIABLE}[ ]++in\b | switch[ ]++-[a-z]
        | [&.][ ]*+(?:\([ ]*+['"$(]|\{{|\$\w) | &[ ]*+['"] )
    | [\n;({{] [ ]*+ {_VARIABLE} (?:\.\w++|\[[^\]\n\[]*+\])*+
        (?: [ ]*+[-+*/]?=(?![=~>]) | \.\w++\( | [ ]++{_OPERATOR} )
    | \| [ ]*+ (?: (?:[%?]|foreach|where)[ ]*+\{{ | (?:[%?]|select|where|measure|ft|fl|gm){_END}
              | should[ ]++-[a-z] | [&.][ ]*+\( )
    | \$ (?: \{{?(?:env|script|global|using|function):\w | _\.\w | (?:true|false|null)\b
           | (?:ps(?:versiontable|scriptroot|home|item|cmdlet|boundparameters|commandpath|culture)
             |executioncontext|myinvocation|lastexitcode|host\.\w++|\w++(?<=preference))\b )
    | \]::[\w$('"] | \$\w++::\w++\( | @\{{\s*+(?:\}}|(?:[\w.]++|{_STRING})[ ]*+=)
    | ['")][ ]*+-(?:join|[ci]?replace|split|bxor|(?:not)?(?:match|like|contains))\b
    """,
    re.VERBOSE,
)
BATCH = re.compile(
    rf"""\n [ (&]*+ (?:
        @[ ]*+(?:{CMD_BUILT_INS}|{WINDOWS_PROGRAMS}|rem|if|for|goto|setlocal)\b(?![=(]) | @%[\w~]
      | echo[ ]++off[ ]*+(?![^\n&]) | echo[ ][^|\n]*+\|[ ]*+cmd\b | (?:set|end)local\b
      | goto[ ]++:?[\w.-]++[ ]*+(?![^\n&)]) | call[ ]++[:%] | exit[ ]++/b
      | start[ ]++(?:""|(?:"[^"\n]*+"[ ]++)?/\w++[ ])
      | set[ ]++(?:/[ap][ ] | "?[^\s="$-][^\s="]*+=(?![ ]*+(?:new[ ]|nothing|[\w.]*object[ ]*+\()))
      | if[ ]++(?:/i[ ]++)?(?:not[ ]++)?(?:(?:exist|defined|errorlevel)[ ] | ["\[]?(?:%[\w~]|!\w++!))
      | for[ ]++(?:/\w[ ]++(?:"[^"\n]*+"[ ]++)?)*+%
      | [\w^]*+%[^\s%]++%[^\s\\] | [a-z]++\^[a-z^]                           # a disguised command's name
      )""",
    re.VERBOSE,
)
# The first word of a command line, without its quotes.
PROGRAM = re.compile(r"(?:%\w++%|[a-z]:|\\)\\.*|.*\.(?:exe|com|bat|cmd|scr)|%\w++[%:].*")
LAUNCHES = re.compile(r"(?<![\w$-])(?:powershell|pwsh|cmd)(?:\.exe)?\"?\s++[-/]|\s-(?:nop|noni|enc)\w*+\s")
# In a command line, PowerShell can stand anywhere, also between quotes.
HOLDS_POWERSHELL = re.compile(
    rf"""(?<![\w\\/.-]){_CMDLET} | \]:: | \[(?:char|string|byte|int)[\[\]] | \$(?:env:|_\b|true|false|null)
       | \$\w++\s*+= | ['")]\s*+-(?:join|replace|split|bxor|notmatch)\b | \bparam\s*+\(
       | \b(?:iex|iwr|irm|powershell|pwsh)\b""",
    re.VERBOSE,
)

# Likely signs: these count only in a text with no sign of another language.

LIKELY_CMD = re.compile(
    rf"""\n [ ]*+ (?: rem(?![^\s]) | ::(?!\w++[(:]) | echo[.:] | @[a-z"][\w.\\:"-]*+[ ]++[-/%] )
       | [\n&|(] [ ]*+ {CMD_BUILT_INS} [ ]*+ /[a-z?](?![\w.]|/\w\w)
       | [\n&|(] [ ]*+ find[ ]++"
       | %(?:~[a-z]*+\d | (?![\da-f]{{2}})[a-z_]\w++(?::[^\s%]*+)?% | (?:cd|date)%) | >[ ]*+nul\b""",
    re.VERBOSE,
)
LIKELY_POWERSHELL = re.compile(
    rf"""[\n;|({{] [ ]*+ (?:
          {_VARIABLE} (?: \.[a-z_] | \[[^\]\n\[]*+\][ ]*+[\n.|] | \+\+ )
        | {POWERSHELL_ALIASES} (?: [ ]++[\w*.]++[ ]*+ | (?<=[a-z]{{3}})[ ]*+ ) (?![^\n;|)])
        | (?:{_STRING}|[-\d][\w.]*+)[ ]*+{_OPERATOR}[ ]*+[$'"\d(@\[]
        | \.[ ]++(?:{_PATH}|\S++(?<=\.(?:ps1|exe))) | [\w.\\/:-]++(?<=\.ps1){_END}
        | class[ ]++\w++[ ]*+(?::[ ]*+[a-z]|\s*+\{{\s*+(?:hidden|static|\[|\$)) )
      | \n[ ]*+&[ ]++[a-z][\w.-]*+[ \n] | \.(?:foreach|where)(?:\{{|\([ ]*+[{{\['"])""",
    re.VERBOSE,
)
# This one is for the text in its own case: `Load-Thing`, or `thing -Parameter`.
CASED_POWERSHELL = re.compile(
    r"[\n;|{][ \t(]*+(?:(?:Mock )?[A-Z][A-Za-z]++-[A-Z]\w++(?![^\s;|)}])"
    r"|[A-Za-z]\w*+(?: [\w.]++)? -(?:[A-Z][a-z]{3,}+(?:[A-Z][a-z]++)*+|Be|Not)\b)"
)
# A statement that starts a program of Windows, or gives a program a path or switch of Windows.
WINDOWS_COMMAND = re.compile(
    rf"""[\n;|&] [ ]*+ (?:
          (?!{PORTABLE_PROGRAMS}{_END}) {WINDOWS_PROGRAMS} (?:{_END}|(?=/\w)) (?![ ]*+[=:({{])
        | "?{_PATH} | [\w.\\~+-]++(?<=\.(?:exe|bat|cmd|msc|cpl|msi)){_END}
        | \w[\w-]*+ (?![ ]*+=) (?:[ ]++[^\s;|&(]++)*? [ ]++
          (?: "?{_PATH} | /(?!{UNIX_FOLDERS}\b)[a-z?][\w-]*+(?![^\s:]) | [\w-]++\\\w[\w-]++[.\\]\w
            | [\w-]++\.(?:exe|dll)\b ) )""",
    re.VERBOSE,
)

# Shared statements are at home on Windows and elsewhere. They show Windows only if a text has no others.

SHARED_COMMAND = re.compile(
    rf"(?:{PORTABLE_PROGRAMS}|{CMD_BUILT_INS}|{SHARED_ALIASES})(?:{_END}|(?<=cd)[.\\])"
    r"|ssh +[\w.@-]++ *+\n|timeout +\d++ *+\n"  # with no command to run
)
SHARED_SCRIPT = re.compile(
    rf"""  (?:if|elseif|while|until|switch|for)[ ]*+\([ (!]*+[-$\['"\d;]
         | (?:else|try|catch|do|finally|end)\s*+\{{
         | (?:return|throw|break|continue)[ ]*+(?![^\n;}}$'"\d])
         | (?:function|filter|class|enum)[ ]++\w++(?:[ ]*+\([$\w ,\[\]]*+\))?\s*+\{{
         | (?:-b?not|-join|-split|!)?[ ]*+
           (?:{_VARIABLE}|{_TYPE}|@\(|[-\d][\d.]*+(?:[kmgt]b)?(?=[ ]*+[-+*/%.|]))
           (?:[.\[]|[ ]*+(?:{_OPERATOR}|[-+*/%,][ $\d("']|[|;)}}\n>]|(?<=\()))""",
    re.VERBOSE,
)
# A value shows nothing, and hides nothing.
VALUE = re.compile(rf"(?:{_STRING}|\d[\d.]*+|default)[ ]*+[-+*,;|){{}}\n]")
