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

  - id: remote-execution-output
    name: Sends a command's output to an administrative share
    description: Impacket's remote shells collect their output this way.
    severity: high
    attack: [T1021.002, T1047]
    match:
      command: cmd
      with: [/q, \\127.0.0.1\admin$\__*|\\127.0.0.1\c$\__output*|\\localhost\admin$\__*]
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
    must_match: wmic /node:host.example os get caption
    must_not_match: wmic os get caption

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
