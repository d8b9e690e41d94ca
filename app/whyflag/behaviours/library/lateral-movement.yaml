version: 1
rules:
  - id: powershell-remoting
    name: Runs commands on another host through WinRM
    description: Administrators work this way, and so do intruders with stolen passwords.
    severity: low
    attack: [T1021.006]
    match:
      any:
        - command: invoke-command
          with: -computername|-session
        - command: enter-pssession|new-pssession|winrs|evil-winrm|enable-psremoting
    must_match: Invoke-Command -ComputerName host.example { Get-Date }
    must_not_match: Invoke-Command { Get-Date }

  - id: psexec
    name: Runs a program through PsExec
    description: It starts a service on the other host, with SYSTEM's rights if asked.
    severity: medium
    attack: [T1569.002, T1021.002]
    match:
      command: psexec|psexec64|paexec|remcom|invoke-psexec|csexec
    must_match: psexec \\host.example hostname
    must_not_match: Get-Item psexec.exe

  - id: admin-share
    name: Uses another host's administrative share
    description: Tools are copied there before they are run.
    severity: medium
    attack: [T1021.002, T1570]
    match:
      command: net|copy-item|copy|xcopy|robocopy|move-item|move|new-psdrive|new-smbmapping|cmd
      with: \\*\c$|\\*\admin$
    must_match: net use \\host.example\C$
    must_not_match: net use \\host.example\Public

  - id: copy-and-start-remotely
    name: Copies a program to an administrative share, and starts something on another host
    description: These are PsExec's own steps, done by hand.
    severity: high
    attack: [T1570, T1569.002]
    replaces: [admin-share]
    match:
      all:
        - command: copy-item|copy|xcopy|move-item|move
          with: [\\*\c$|\\*\admin$, '*.exe|*.dll|*.bat']
        - any:
            - command: sc
              with: \\* start
            - command: schtasks
              with: [/run, /s]
      within: 5
    must_match: copy a.exe \\host.example\C$\a.exe & sc \\host.example start a
    must_not_match: copy a.config \\host.example\C$\a.config & sc \\host.example start a

  - id: remote-execution-output
    name: Sends a command's output to an administrative share
    description: Impacket's remote shells collect their output this way.
    severity: high
    attack: [T1021.002, T1047]
    match:
      command: cmd
      with: ['>*\\127.0.0.1\*$\|>*\\localhost\*$\|>*\\%computername%\*$\']
    must_match: cmd.exe /Q /c hostname 1> \\127.0.0.1\ADMIN$\__1 2>&1
    must_not_match: cmd.exe /Q /c hostname 1> out.txt

  - id: remote-wmi
    name: Uses WMIC on another host
    description: It runs commands there with no service and no file.
    severity: medium
    attack: [T1047, T1021]
    match:
      command: wmic
      with: /node*
      without: /node localhost<end>|/node 127.0.0.1<end>
    must_match: wmic /node:host.example os get caption
    must_not_match: wmic /Node:localhost os get caption

  - id: remote-wmi-process
    name: Starts a process on another host through WMI
    description: It needs no service and no file there. Intruders move this way, and a few administrators work so.
    severity: high
    attack: [T1047, T1021]
    replaces: [remote-wmi, wmi-create-process, wmic-use]
    match:
      any:
        - command: wmic
          with: [/node*, process, call create]
          without: /node localhost|/node 127.0.0.1
        # Administrators' own functions take the host as a parameter, so there the command has to be a sign too.
        - command: invoke-wmimethod|invoke-cimmethod
          with: [win32_process, create, -computername|-cn|-cimsession]
          without: -computername localhost|-computername .<end>|-computername …|-cn …|-cimsession …
        - all:
            - type: wmiclass|managementclass
              with: \\*win32_process
              without: \\.\|\\localhost\|\\…
            - method: create
          within: 3
        - all:
            - any:
                - command: invoke-wmimethod|invoke-cimmethod
                  with: [win32_process, create, -computername|-cn|-cimsession]
                - type: wmiclass|managementclass
                  with: \\*win32_process
            - uses: -encodedcommand|-windowstyle h*|-w h*|mshta|rundll32|downloadstring|users\public
          within: 3
        - command: winrm|invoke-wsmanaction
          with: [create, win32_process]
        - command: wmiexec|sharpwmi
    must_match:
      - wmic /node:host.example process call create notepad
      - Invoke-CimMethod -ComputerName host.example -ClassName Win32_Process -MethodName Create -Arguments $a
      - ([wmiclass]'\\host.example\root\cimv2:Win32_Process').Create('notepad')
      - Invoke-WmiMethod -ComputerName $name Win32_Process Create 'powershell -w hidden -c dir'
    must_not_match:
      - wmic /node:host.example process list
      - wmic process call create notepad
      - Invoke-WmiMethod -ComputerName $name Win32_Process Create gpupdate

  - id: remote-winrm-shell
    name: Opens a shell on another host, or runs hidden or downloaded code there, through WinRM
    description: Administrators send cmdlets this way. Intruders want a shell, or bring their own code.
    severity: high
    attack: [T1021.006]
    replaces: [powershell-remoting]
    match:
      any:
        - command: winrs
          with: [-r|-remote, &shells cmd|powershell|pwsh|wscript|cscript|mshta|rundll32|regsvr32|certutil|bitsadmin|whoami]
        - command: evil-winrm
        - any:
            - layer: encoded-command
            - command: mshta|whoami
            - command: net|net1
              with: /add
            - command: powershell|pwsh
              with: -encodedcommand|-e|-ec|-windowstyle h*|-w h*
            - command: cmd|rundll32|start-process
              with: [users\public|windows\temp, '*.exe|*.dll|*.bat']
              without: /s|/quiet|/qn|*silent*|*setup*|*install*
          inside:
            command: invoke-command|winrs
            with: -computername|-cn|-session|-r|-remote
    must_match:
      - winrs -r:host.example cmd /c dir
      - Invoke-Command -ComputerName host.example { net user example /add }
    must_not_match:
      - winrs -r:host.example ipconfig
      - Invoke-Command -ComputerName host.example { Get-Service }; whoami

  - id: remote-service
    name: Creates a service on another host, or changes its program
    description: The program then runs there as SYSTEM.
    severity: high
    attack: [T1569.002, T1021.002]
    replaces: [create-service, change-service-program, psexec]
    match:
      any:
        - command: sc
          with: [\\* create|\\* config, binpath*]
        - command: invoke-wmimethod|invoke-cimmethod
          with: [win32_service|win32_baseservice, create, -computername|-cn|-cimsession]
        - command: wmic
          with: [/node*, service, call create]
        - command: psexec|psexec64|paexec
          with: [\\*|@*, -s|-c, *shells]
          without: '*.cmd'
        - command: smbexec|scshell
    must_match:
      - sc.exe \\host.example create Example binPath= C:\a.exe
      - psexec \\host.example -s cmd
    must_not_match:
      - sc.exe \\host.example query Example
      - sc.exe create Example binPath= \\host.example\a\b.exe

  - id: remote-task
    name: Creates a scheduled task on another host
    description: The task runs a program there, often as SYSTEM, and can be deleted at once.
    severity: high
    attack: [T1053.005, T1021]
    replaces: [scheduled-task]
    match:
      any:
        - command: schtasks
          with: [/create, /s, /tr|/xml]
          without: /s localhost|/s /*|/tr*shutdown*/s|/tr*copy*/s|/tr*regsvr32*/s|/tr*regedit*/s|/tr*.exe /s
        - command: at
          with: [\\*, '*<number>:<number>']
        - command: register-scheduledtask
          with: -cimsession
        - command: atexec
    must_match: schtasks /create /s host.example /tn a /sc once /st 10:00 /tr notepad
    must_not_match:
      - schtasks /query /s host.example
      - schtasks /create /tn a /sc daily /tr "shutdown /s"

  - id: shell-from-wmi
    name: Starts a shell or adds an account from WMI's process
    description: A command that is sent from another host through WMI arrives this way. Some management tools do it too.
    severity: high
    attack: [T1047]
    parent: [wmiprvse.exe, scrcons.exe]
    match:
      any:
        - command: *shells
          without: windows\ccm|windows\ccmcache
        - command: net|net1
          with: /add
    must_match: [cmd /c dir, net user example /add]
    must_not_match: [WerFault.exe -u -p 1, 'powershell -File C:\Windows\CCM\SystemTemp\a.ps1']

  - id: shell-from-winrm
    name: Starts a shell from WinRM's process
    description: The command came from another host. Management tools work this way, and so do intruders.
    severity: medium
    attack: [T1021.006]
    parent: [wsmprovhost.exe, winrshost.exe]
    match:
      command: *shells
    must_match: cmd /c dir
    must_not_match: conhost.exe 0x4

  - id: remote-dcom
    name: Starts a program on another host through DCOM
    description: This way in is seldom watched, and has almost no ordinary use.
    severity: high
    attack: [T1021.003]
    match:
      any:
        - method: executeshellcommand
        - method: gettypefromprogid|gettypefromclsid
          with: mmc20.application|9ba05972-*|c08afd90-*
        - command: invoke-dcom
    must_match: '[Type]::GetTypeFromProgID(''MMC20.Application'', ''host.example'')'
    must_not_match: '[Type]::GetTypeFromProgID(''Example.Tool'')'

  - id: enable-remote-desktop
    name: Opens or changes Remote Desktop
    description: It gives whoever has a password a full desktop.
    severity: medium
    attack: [T1021.001, T1112]
    match:
      any:
        - registry: fdenytsconnections|userauthentication
          with: '0'
        - registry: rdp-tcp
          with: portnumber
    must_match: reg add "HKLM\System\CurrentControlSet\Control\Terminal Server" /v fDenyTSConnections /d 0
    must_not_match: reg add "HKLM\System\CurrentControlSet\Control\Terminal Server" /v fDenyTSConnections /d 1

  - id: remote-desktop
    name: Connects to another host's desktop
    description: Intruders move this way with stolen passwords.
    severity: info
    attack: [T1021.001]
    match:
      any:
        - command: mstsc
          with: /v*
        - command: cmdkey
          with: termsrv*
    must_match: mstsc /v:host.example
    must_not_match: Get-Process mstsc

  - id: hijack-session
    name: Takes over another user's desktop session
    description: As SYSTEM this needs no password.
    severity: high
    attack: [T1563.002]
    match:
      any:
        - uses: tscon*
          with: /dest*
        - command: mstsc
          with: [/shadow*, /noconsentprompt]
    must_match: tscon 2 /dest:console
    must_not_match: query session
