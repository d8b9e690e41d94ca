version: 1
rules:
  - id: delete-forensic-traces
    name: Deletes the traces that investigators rely on
    description: The change journal, prefetch files and run history show what was run.
    severity: high
    attack: [T1070.004]
    replaces: [delete-file]
    match:
      any:
        - command: fsutil
          with: deletejournal
        - command: remove-item|del|erase|rd|rmdir
          with: prefetch\*.pf
        - command: reg|remove-item|del|erase|rd|rmdir|remove-itemproperty
          with: runmru|terminal server client
          without: query|add
    must_match: 'fsutil usn deletejournal /d C:'
    must_not_match: 'fsutil usn queryjournal C:'

  - id: delete-file
    name: Deletes files
    description: Intruders delete their tools after use.
    severity: info
    attack: [T1070.004]
    match:
      command: remove-item|del|erase|rd|rmdir
      without: hklm|hkcu|hkcr|env:*|variable:*|function:*|alias:*
    must_match: Remove-Item a.tmp
    must_not_match: Remove-Item HKCU:\Software\Example

  - id: remove-share
    name: Removes a network share or a connection to one
    description: Intruders do this to tidy up after moving between hosts.
    severity: info
    attack: [T1070.005]
    match:
      any:
        - command: net|net1
          with: [use|share, /delete|/d]
        - command: remove-smbshare|remove-fileshare|remove-smbmapping
    must_match: 'net use Z: /delete'
    must_not_match: net use

  - id: change-file-times
    name: Changes a file's timestamps
    description: A planted file can then pass for an old one.
    severity: medium
    attack: [T1070.006]
    match:
      any:
        - property: creationtime|lastwritetime|lastaccesstime|creationtimeutc|lastwritetimeutc
        - method: setcreationtime|setlastwritetime|setlastaccesstime
    must_match: (Get-Item a.txt).CreationTime = '2001-01-01'
    must_not_match: (Get-Item a.txt).CreationTime

  - id: bypass-execution-policy
    name: Lifts PowerShell's execution policy
    description: Unsigned scripts can then run. Installers often do this too.
    severity: info
    attack: [T1059.001]
    match:
      command: set-executionpolicy
      with: bypass|unrestricted
    must_match: Set-ExecutionPolicy Bypass -Scope Process
    must_not_match: Set-ExecutionPolicy AllSigned

  - id: ignore-tls-errors
    name: Accepts any TLS certificate
    description: Implants do this to reach servers with self-made certificates.
    severity: low
    attack: [T1573]
    match:
      property: servercertificatevalidationcallback|certificatepolicy
    must_match: '[Net.ServicePointManager]::ServerCertificateValidationCallback = { $true }'
    must_not_match: '[Net.ServicePointManager]::SecurityProtocol = ''Tls12'''

  - id: mshta-remote
    name: Runs remote or inline script through mshta
    description: A signed Windows program runs the script outside the browser's protections.
    severity: critical
    attack: [T1218.005]
    replaces: [mshta-local]
    match:
      command: mshta
      with: http://*|https://*|ftp://*|\\*|javascript:*|vbscript:*|about:*
    must_match: mshta https://files.example/a.hta
    must_not_match: mshta C:\Tools\a.hta

  - id: mshta-local
    name: Runs an HTML application
    description: Its script runs with the user's full rights.
    severity: medium
    attack: [T1218.005]
    match:
      any:
        - command: mshta
          with: '*.hta'
        - command: start-process|invoke-item
          with: '*.hta'
    must_match: mshta C:\Tools\a.hta
    must_not_match: Get-Item a.hta

  - id: regsvr32-scriptlet
    name: Runs a scriptlet through regsvr32
    description: A signed Windows program fetches and runs the script, which passes many allow-lists.
    severity: critical
    attack: [T1218.010]
    replaces: [regsvr32-dll]
    match:
      command: regsvr32
      with: scrobj*|http://*|https://*|ftp://*|*.sct
    must_match: regsvr32 /s /i:https://files.example/a.sct scrobj.dll
    must_not_match: regsvr32 /s a.dll

  - id: regsvr32-dll
    name: Loads a DLL through regsvr32
    description: The DLL's code runs inside a signed Windows program.
    severity: low
    attack: [T1218.010]
    match:
      command: regsvr32
      with: '*.*'
    must_match: regsvr32 /s a.dll
    must_not_match: Get-Command regsvr32

  - id: rundll32-script
    name: Runs script through rundll32
    description: No ordinary software passes script to rundll32.
    severity: critical
    attack: [T1218.011]
    replaces: [rundll32-dll]
    match:
      command: rundll32
      with: javascript:*|vbscript:*|runhtmlapplication
    must_match: rundll32 javascript:"a"
    must_not_match: rundll32 printui.dll,PrintUIEntry

  - id: rundll32-proxy
    name: Starts other code through one of Windows' own DLLs
    description: These exported functions make a trusted DLL start any program or script.
    severity: high
    attack: [T1218.011]
    replaces: [rundll32-dll]
    match:
      command: rundll32
      with:
        - [launchinfsection, registerocx, fileprotocolhandler, routethecall, launchapplication, shellexec_rundll,
          openurl, installscreensaver, shellexec_rundlla]
      without: fileprotocolhandler http*|fileprotocolhandler mailto*
    must_match: rundll32 zipfldr.dll,RouteTheCall notepad.exe
    must_not_match:
      - rundll32 printui.dll,PrintUIEntry
      - rundll32 url.dll,FileProtocolHandler https://files.example

  - id: rundll32-dll
    name: Loads a DLL through rundll32
    description: The DLL's code runs inside a signed Windows program.
    severity: low
    attack: [T1218.011]
    match:
      command: rundll32
      with: '*,*|*.dll'
    must_match: rundll32 a.dll,Start
    must_not_match: rundll32.exe

  - id: dotnet-utility-proxy
    name: Runs an assembly through a .NET utility
    description: InstallUtil, RegAsm and RegSvcs are signed, and run code in the file that they are given.
    severity: medium
    attack: [T1218.004]
    match:
      command: installutil|regasm|regsvcs
      with: '*.dll|*.exe|/u'
    must_match: InstallUtil.exe /U a.dll
    must_not_match: Get-Item InstallUtil.exe

  - id: signed-program-proxy
    name: Starts code through a signed Windows program that is seldom used so
    description: The code then passes allow-lists, under a trusted name.
    severity: high
    attack: [T1218]
    match:
      any:
        - command: cmstp
          with: '*.inf|/s|/au'
        - command: odbcconf
          with: regsvr|*.rsp
        - command: hh
          with: http://*|https://*|ftp://*
        - command: [infdefaultinstall, syncappvpublishingserver, presentationhost, protocolhandler, remotefxvgpudisablement,
            provlaunch]
          with: '*.*|*;*'
        - command: wuauclt
          with: /updatedeploymentprovider
        - command: verclsid
          with: [/c, /s]
        - command: microsoft.workflow.compiler|rasautou|ttdinject|mavinject
          with: '*.*'
    must_match: cmstp /s a.inf
    must_not_match: Get-Item a.inf

  - id: open-help-or-applet
    name: Opens a help file, control panel item or console file
    description: Each of these formats can hold code.
    severity: low
    attack: [T1218.001]
    match:
      any:
        - command: hh
          with: '*.chm'
        - command: control
          with: '*.cpl|*.dll'
        - command: mmc
          with: '*.msc'
    must_match: hh.exe a.chm
    must_not_match: Get-Item a.chm

  - id: signed-script-proxy
    name: Starts code through one of Windows' signed scripts
    description: The code then passes allow-lists, under a trusted name.
    severity: high
    attack: [T1216]
    match:
      any:
        - uses: pubprn.vbs
          with: script:*
        - uses: [syncappvpublishingserver.vbs, manage-bde.wsf, cl_invocation.ps1, cl_mutexverifiers.ps1]
    must_match: cscript pubprn.vbs localhost script:https://files.example/a.sct
    must_not_match: cscript prnmngr.vbs -l

  - id: developer-tool-proxy
    name: Runs a project file through MSBuild
    description: A project can hold code that the signed build tool runs.
    severity: low
    attack: [T1127.001]
    match:
      command: msbuild
      with: '*.xml|*.csproj|*.proj|*.txt'
    must_match: msbuild a.csproj
    must_not_match: msbuild /version

  - id: xsl-script
    name: Runs script from a style sheet
    description: WMIC and msxsl run the script in a style sheet, which can be remote.
    severity: high
    attack: [T1220]
    match:
      any:
        - command: wmic
          with: /format*http*|/format*.xsl
        - command: msxsl
    must_match: wmic os get /format:"https://files.example/a.xsl"
    must_not_match: wmic os get /format:list

  - id: indirect-command
    name: Starts a program through another that is not a shell
    description: This avoids rules that watch cmd and PowerShell.
    severity: medium
    attack: [T1202]
    match:
      any:
        - command: pcalua
          with: -a
        - command: forfiles
          with: /c
        - command: conhost
          with: --headless|*.exe
        - command: scriptrunner
          with: -appvscript
    must_match: pcalua -a notepad.exe
    must_not_match: forfiles /p C:\Logs

  - id: load-assembly-from-memory
    name: Loads a .NET program from memory
    description: The program is never a file, so file scanners do not see it.
    severity: high
    attack: [T1620]
    match:
      any:
        - method: assembly::load
          from: [frombase64string, invoke-webrequest, invoke-restmethod, downloadstring, downloaddata, downloadstringtaskasync,
            downloaddatataskasync, openread, getresponse, getstringasync, responsetext, responsebody, toarray, transformfinalblock,
            get-itemproperty]
        - method: assembly::load|load
          with: <bytes>
        - method: load
          from: getdomain|currentdomain
          source: {method: frombase64string|downloaddata|toarray|transformfinalblock}
    must_match: '[Reflection.Assembly]::Load([Convert]::FromBase64String($data))'
    must_not_match: '[Reflection.Assembly]::Load(''System.Drawing'')'

  - id: compressed-code
    name: Holds compressed code or text
    description: Compression hides the content from anything that reads only the surface.
    severity: medium
    attack: [T1027.015, T1140]
    match:
      layer: gzip|deflate
    must_match: $a = 'H4sIAAAAAAACA3NPLdF1SSxJBQDllP4dCAAAAA=='
    must_not_match: $a = 'plain words'

  - id: obfuscated-code
    name: Runs code that it first decodes or pieces together
    description: Ordinary scripts have no need to hide what they run.
    severity: medium
    attack: [T1027.010, T1140]
    replaces: [run-text-as-code]
    match:
      all:
        - run: '*'
        - layer: base64|gzip|deflate|character-codes|hexadecimal|format
    must_match: iex ([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('R2V0LURhdGU=')))
    must_not_match: iex 'Get-Date'

  - id: spell-from-system-variables
    name: Spells Invoke-Expression with letters from PowerShell's own variables
    description: Obfuscators do this, so that no search finds the name. It has no other use.
    severity: high
    attack: [T1027.010, T1059.001]
    replaces: [run-text-as-code]
    match:
      command: invoke-expression
      written: ['$pshome[', '$shellid[', '$env:comspec[', '$env:public[', '$verbosepreference.tostring()[',
        '[string]$verbosepreference)[', '.name[3,11,2]']
    must_match:
      - '& ($pshome[4] + $pshome[30] + "x") Get-Date'
      - . (-join $env:comspec[4,15,25]) Get-Date
      - . (-join ($VerbosePreference.ToString()[1,3] + 'x')) Get-Date
    must_not_match: iex "Get-Item $pshome"

  - id: decode-base64
    name: Decodes base64
    description: Base64 carries keys and files, and also hides code.
    severity: info
    attack: [T1140]
    match:
      method: frombase64string
    must_match: '[Convert]::FromBase64String($text)'
    must_not_match: '[Convert]::ToInt32($text)'

  - id: certutil-decode
    name: Decodes or encodes a file with certutil
    description: A program can be brought in as text, and turned back by a signed Windows tool.
    severity: medium
    attack: [T1140]
    match:
      command: certutil
      with: -decode|-decodehex|-encode
    must_match: certutil -decode a.txt a.bin
    must_not_match: certutil -hashfile a.bin

  - id: hide-file
    name: Hides a file or folder
    description: Users do not see it in Explorer.
    severity: low
    attack: [T1564.001]
    match:
      any:
        - command: attrib
          with: +h|+s
        - property: attributes
          with: hidden
        - registry: explorer\advanced
          with: hidden|showsuperhidden
    must_match: attrib +h a.txt
    must_not_match: attrib -r a.txt

  - id: hide-account
    name: Hides an account from the logon screen
    description: A hidden account is a back door that nobody notices.
    severity: high
    attack: [T1564.002]
    match:
      any:
        - registry: specialaccounts\userlist
          without: -value 1|/d 1
        - command: net|net1
          with: [user *$<end>, /add]
    must_match: reg add "HKLM\Software\Microsoft\Windows NT\CurrentVersion\Winlogon\SpecialAccounts\UserList" /v a
      /d 0
    must_not_match:
      - net user example /add
      - net user $name $secret /add

  - id: hide-window
    name: Starts a program with its window hidden
    description: The user sees nothing of it.
    severity: info
    attack: [T1564.003]
    match:
      any:
        - command: start-process
          with: -windowstyle hidden
        - uses: --headless
    must_match: Start-Process notepad -WindowStyle Hidden
    must_not_match: Start-Process notepad

  - id: alternate-data-stream
    name: Writes to or runs from an alternate data stream
    description: Data in a stream does not show in the file's size or in a listing.
    severity: medium
    attack: [T1564.004]
    match:
      any:
        - command: set-content|add-content
          with: -stream
          without: zone.identifier
        - uses: '*.txt:*.exe|*.txt:*.ps1|*.txt:*.dll|*.txt:*.vbs|*.log:*.exe|::$index_allocation'
          without: http*|c:\*c:\*
    must_match: Set-Content a.txt -Stream note -Value 1
    must_not_match: Set-Content a.txt -Value 1

  - id: hide-service-or-task
    name: Hides a service or task by changing its permissions
    description: It keeps running, and is missing from every list.
    severity: high
    attack: [T1564]
    match:
      any:
        - command: sc
          with: [sdset, d;;*]
        - command: reg|remove-itemproperty
          with: [taskcache\tree, sd|index]
          without: query
    must_match: sc.exe sdset Example "D:(D;;DCLC;;;IU)"
    must_not_match: sc.exe sdshow Example

  - id: masquerade-system-program
    name: Copies a shell or system tool under another name, or something under a system name
    description: Rules that go by a program's name then miss it.
    severity: high
    attack: [T1036.003]
    match:
      any:
        - command: &copies copy-item|copy|xcopy|move-item|move
          with:
            - [system32\cmd.exe *.*, powershell.exe *.*, system32\rundll32.exe *.*, system32\regsvr32.exe *.*,
              system32\certutil.exe *.*, system32\bitsadmin.exe *.*, system32\wscript.exe *.*,
              system32\cscript.exe *.*, system32\mshta.exe *.*, system32\finger.exe *.*,
              system32\curl.exe *.*]
        - command: *copies
          with:
            - ['*.* *\svchost.exe', '*.* *\lsass.exe', '*.* *\csrss.exe', '*.* *\smss.exe', '*.* *\winlogon.exe',
              '*.* *\wininit.exe', '*.* *\services.exe', '*.* *\spoolsv.exe', '*.* *\taskhostw.exe',
              '*.* *\dllhost.exe']
          without: system32|syswow64|winsxs
    must_match:
      - copy C:\Windows\System32\cmd.exe C:\Temp\a.exe
      - copy a.exe C:\Temp\svchost.exe
    must_not_match:
      - copy a.exe C:\Temp\lsm.exe
      - copy C:\Windows\System32\svchost.exe D:\Evidence\svchost.exe

  - id: double-extension
    name: Uses a program that is named like a document
    description: The name is made to be opened by mistake.
    severity: high
    attack: [T1036.007]
    match:
      uses: ['*.pdf.exe', '*.docx.exe', '*.doc.exe', '*.xlsx.exe', '*.xls.exe', '*.jpg.exe', '*.png.exe', '*.txt.exe',
        '*.pdf.vbs', '*.doc.vbs', '*.docx.vbs', '*.pdf.js', '*.pdf.ps1', '*.pdf.scr', '*.pdf.bat']
    must_match: Start-Process report.pdf.exe
    must_not_match: Start-Process report.pdf

  - id: detect-sandbox
    name: Checks whether it runs in a virtual machine or under a debugger
    description: Malware does this to stay quiet while it is being analysed.
    severity: medium
    attack: [T1497.001]
    match:
      any:
        - uses: [msacpi_thermalzonetemperature, isdebuggerpresent, checkremotedebuggerpresent, sbiedll*]
        - command: get-process|get-service|tasklist
          with: vboxservice|vboxtray|wireshark|procmon|x64dbg|ollydbg
    must_match: Get-Process vboxservice
    must_not_match: Get-Process notepad

  - id: raw-disk-access
    name: Opens a disk or volume directly
    description: This reads locked files and passes file permissions and monitoring.
    severity: high
    attack: [T1006]
    match:
      any:
        - type: filestream
          with: \\.\*
          without: \\.\pipe|\\.\com*
        - uses: createfile*
          with: '\\.\physicaldrive*|\\.\c:'
        - command: invoke-ninjacopy
    must_match: New-Object IO.FileStream '\\.\C:', 'Open'
    must_not_match: New-Object IO.FileStream 'C:\a.txt', 'Open'

  - id: encode-base64
    name: Encodes data as base64
    description: Commands and stolen data are encoded before they are passed on.
    severity: info
    attack: [T1027.013]
    match:
      method: tobase64string
    must_match: '[Convert]::ToBase64String($bytes)'
    must_not_match: '[Convert]::ToString(1)'

  - id: hidden-virtual-machine
    name: Creates or starts a virtual machine
    description: Code inside it is out of sight of the host's security products.
    severity: medium
    attack: [T1564.006]
    match:
      any:
        - command: vboxmanage
          with: createvm|startvm
        - command: qemu-system*
    must_match: VBoxManage startvm Example
    must_not_match: VBoxManage list vms

  - id: change-service-program
    name: Points an existing service at another program
    description: That program then runs with the service's rights.
    severity: medium
    attack: [T1574.011]
    match:
      any:
        - command: sc
          with: [config, binpath*]
        - registry: currentcontrolset\services
          with: imagepath
    must_match: sc.exe config Example binPath= C:\b.exe
    must_not_match: sc.exe config Example start= auto

  - id: dotnet-utility-silent
    name: Runs an assembly through InstallUtil with its logging off
    description: With these switches the tool is used only to run the assembly's code.
    severity: high
    attack: [T1218.004]
    replaces: [dotnet-utility-proxy]
    match:
      command: installutil
      with: [/logtoconsole false, /u]
    must_match: InstallUtil /LogToConsole=false /U a.dll
    must_not_match: InstallUtil /U a.dll

  - id: load-dll-from-share
    name: Loads a DLL straight from a web folder or an address
    description: The code is never on the host's disk.
    severity: high
    attack: [T1218.011, T1105]
    match:
      command: rundll32|regsvr32
      with: \\*@*|davwwwroot|\\<ip>
      without: davsetcookie
    must_match: rundll32 \\files.example@80\a.dll,Start
    must_not_match: rundll32 C:\Tools\a.dll,Start

  - id: diagnostic-tool-injection
    name: Passes a command to the Windows diagnostic tool
    description: This is how the Follina flaw runs code from a document.
    severity: critical
    attack: [T1203]
    match:
      uses: it_browseforfile*|it_rebrowseforfile*
    must_match: msdt /id PCWDiagnostic /param IT_BrowseForFile=a
    must_not_match: msdt /id PCWDiagnostic

  - id: code-under-false-ending
    name: Runs a script or library that has a false file ending
    description: The false ending gets it past filters and people.
    severity: high
    attack: [T1036.008]
    replaces: [rundll32-dll, run-script-host]
    match:
      any:
        - command: rundll32
          with: '*.*,*'
          without: &libraries ['*.dll', '*.ocx', '*.cpl', '*.ax', '*.drv', '*.scr', '*.exe', '*.inf', '*.tlb', '*.olb', '*.acm', '*.ime',
            '*.sct', '*.xll', zzzzinvoke*, printuientry, control_rundll, …, '%%*', .*%, .*$, runhtmlapplication]
        - command: rundll32  # whatever else its arguments name
          with: ['*.jpg,*|*.jpeg,*|*.png,*|*.gif,*|*.bmp,*|*.ico,*|*.pdf,*|*.txt,*|*.log,*|*.dat,*']
        - command: regsvr32
          with: '*.*'
          without: *libraries
        - command: wscript|cscript
          with: ['*e:vbs*|*e:jscript*', '*.jpg|*.png|*.gif|*.txt|*.log|*.pdf|*.dat|*.ico|*.tmp']
        - run: '*'
          source:
            any:
              - command: get-content|type|cat
                with: &media '*.jpg<end>|*.jpeg<end>|*.png<end>|*.gif<end>|*.bmp<end>|*.ico<end>|*.pdf<end>|*.mp3<end>|*.mp4<end>'
              - method: readalltext|readallbytes
                with: *media
    must_match:
      - Get-Content a.jpg -Raw | iex
      - "& ('Get-Con' + 'tent') a.jpg -Raw | iex"
      - iex ([IO.File]::ReadAllText('a.png'))
      - rundll32 C:\Temp\a.xyz,Start
      - rundll32 C:\Temp\a.png,Start b.dll
      - wscript //e:vbscript a.txt
      - regsvr32 /s C:\a\b.xyz
    must_not_match:
      - rundll32 shimgvw.dll,ImageView_Fullscreen a.png
      - cscript a.vbs a.txt
      - rundll32 javascript:"\..\mshtml,RunHTMLApplication ";close()
      - Get-Content a.ps1 -Raw | iex; Get-Content a.jpg
      - rundll32 C:\Windows\Installer\MSI1.tmp,zzzzInvokeManagedCustomActionOutOfProc
      - regsvr32 /s C:\a.b\c.ocx
