# How steps are worded. wording.py describes the fields. An id that no rule has does no harm.
version: 1

# What a sentence says in place of a value that is not known.
unknown:
  url: an address that was not worked out
  path: a file whose name was not worked out
  source: a file
  key: a registry key
  host: a host that was not worked out
  account: an account
  group: a group
  process: a process
  service: that it is given

# These rules say how something is done, and end the sentence of the step that does it.
manners:
  powershell-hidden-window: with its window hidden
  hide-window: with its window hidden
  encoded-command: with an encoded command
  wmi-create-process: through WMI
  bits-transfer: through BITS
  obfuscated-code: after decoding it or piecing it together

# What functions of the Windows API are for, by how their names start. It is said if no graver rule names them.
purposes:
  read another process's memory: [readprocessmemory, ntreadvirtualmemory]
  write into another process: [writeprocessmemory, ntwritevirtualmemory, virtualallocex]
  run code in another process: [createremotethread, ntcreatethreadex, rtlcreateuserthread, queueuserapc]
  get memory that code can run in: [virtualalloc, ntallocatevirtualmemory, zwallocatevirtualmemory]
  make memory writable or runnable: [virtualprotect, ntprotectvirtualmemory]
  have Windows run code at an address: [callwindowproc, enumsystem, enumwindows, enumchildwindows,
    enumdesktop, enumfonts, enumresourcetypes, enumtimeformats, enumdateformats, enumuilanguages, createthread]
  read keystrokes: [getasynckeystate, getkeyboardstate]
  hook input: [setwindowshookex]
  send input: [sendinput, keybd_event, mouse_event]
  read saved credentials: [credenumerate, credread, vaultenumerate, lsaretrieveprivatedata]
  use the clipboard: [getclipboarddata, setclipboarddata]
  hide or show a window: [showwindow]
  find where the kernel's parts lie: [ntquerysysteminformation, enumdevicedrivers]
  write into bitmaps as kernel exploits do: [setbitmapbits]
  open a file or device: [createfile, ntcreatefile]
  install a printer driver: [addprinterdriver]
  start a process: [createprocess, winexec, shellexecute, process.start]
  download a file: [urldownloadtofile, download, webrequest.create]
  upload data: [upload]
  run a .NET program in memory: [assembly.load, entrypoint.invoke]
  send requests to a driver: [deviceiocontrol, ntdeviceiocontrolfile]
  change its privileges: [adjusttokenprivileges, rtladjustprivilege]
  act as another user: [logonuser, impersonate, createprocesswithlogon, createprocesswithtoken]
  create or change services: [createservice, changeserviceconfig]
  list sessions or shares on other hosts: [netsessionenum, netshareenum, netwkstauserenum]

# What words are for, in lower case. They are named where code that has them could not be followed.
clues:
  for downloading: [downloadstring, downloadfile, downloaddata, xmlhttp, winhttp, urldownloadtofile, invoke-webrequest,
    webclient, webrequest]
  for unpacking data: [decompress]
  for connecting: [tcpclient]
  for starting programs: [wscript.shell, shell.application, shellexecute, win32_process]
  which runs PowerShell code: [powershell -, powershell.exe]
  which runs scripts or libraries: [rundll32, regsvr32, mshta]
  for writing files: [filesystemobject, adodb.stream]
  for running machine code: [virtualalloc, createthread, getdelegateforfunctionpointer]
  for having Windows run code at an address: [callwindowproc, enumwindows, enumresourcetypes]
  for finding Windows API functions: [unsafenativemethods, getprocaddress]
  for writing into another process: [writeprocessmemory, createremotethread]
  for turning off the Antimalware Scan Interface: [amsiutils, amsiscanbuffer]
  for loading .NET programs: ['assembly]::load(', currentdomain.load]
  which loaders often inject into: [aspnet_compiler, aspnet_regbrowsers, regsvcs, regasm, installutil, applaunch]
  the start of an encoded Windows program: [4d5a9, tvqqaam]
  the start of an encoded Windows program, backwards: [maaqqvt]
  for starting again later: [schtasks, currentversion\run]

# These rules only look at the host. Beside graver steps, several of them share one.
looks: [current-user, system-information, list-processes, list-services, network-configuration, network-connections,
  list-disks, list-devices, list-groups, list-local-accounts, system-language, list-windows]

# What these rules' commands are given runs on another host.
remotes: [powershell-remoting, psexec, remote-service, remote-wmi, remote-wmi-process, remote-winrm-shell]

# These rules are grave only for how the code is hidden.
disguises: [spell-from-system-variables]

# These rules know a function by its name. What else they match only confirms that.
tools: [attack-framework]

# How the names start of commands, types and methods that tell nothing of what a script is for.
plumbing: '(?x)(?:write|out|format|convertto|convertfrom|select|sort|where|foreach|measure|group|compare|join|split|resolve
  |push|pop|wait|receive|export|import)-|[a-z]+-(?:object|variable|alias|member|type|location|path|date|random|strictmode
  |sleep|job|item|childitem|content|command|host|expression|timespan|process|executionpolicy|delegatetype|procaddress)$
  |(?:io|text|collections|reflection|runtime|security|windows|drawing|net|management|diagnostics|threading|microsoft
  |componentmodel|globalization|codedom|xml|web|linq)\.|wscript\.shell|\.(?:close|dispose|add|to[a-z]+|gettype|invoke)$'

# These rules get no step of their own, unless there is no other.
trivia: [decode-base64, encode-base64, run-text-as-code, start-powershell, bypass-execution-policy, wmic-use,
  hide-window, compressed-code, ignore-tls-errors, custom-user-agent, list-environment, system-time, com-shell-run,
  run-batch-file]

phrases:
  # The network
  - actions: .downloadfile .downloadfileasync .downloadfiletaskasync
    values: {url: 0, path: 1}
    <<: &download
      text: Downloads {url} to {path}
      role: fetches
      says: ['*download*', drop-program, paste-site]
  - actions: invoke-webrequest invoke-restmethod curl wget
    with: '-(?:method|x|-request) (?:post|put|patch)|-body |-infile |(?-i:(?:^| )-[dFT] )|--(?:data|form|upload-file)'
    values: {url: -uri address, source: -infile --upload-file attached, data: collected}
    text: Sends {source|data}[, with the output of {data},] to {url}
    role: fetches
    says: &sends ['*download*', post-data, upload-file, send-host-survey]
  - actions: invoke-webrequest invoke-restmethod curl wget
    with: '-(?:method|x|-request) delete'
    values: {url: -uri address}
    text: Asks for {url} to be deleted
    says: *sends
  - actions: invoke-webrequest invoke-restmethod curl wget
    values: {url: -uri address 0, path: -outfile saved}
    needs: path
    <<: *download
  - actions: start-bitstransfer
    with: '-transfertype upload'
    values: {url: -destination, source: -source}
    text: Uploads {source}[, {file},] to {url}
    role: fetches
  - actions: start-bitstransfer
    values: {url: -source, path: -destination}
    <<: *download
  - actions: bitsadmin
    with: '^(?!.*/upload).*/(?:transfer|addfile)'
    values: {url: address, path: last}
    <<: *download
  - actions: certutil
    with: '[-/](?:urlcache|verifyctl).*://'
    values: {url: address, path: saved}
    <<: *download
    text: Downloads {url}[ to {path}] with certutil
    says: ['*download*', drop-program]
  - actions: .downloadstring .downloaddata .openread .downloadstringasync .downloaddataasync .downloadstringtaskasync
      .downloaddatataskasync .getstringasync .getbytearrayasync .getstreamasync .getasync
    values: {url: 0}
    <<: &fetch
      text: Fetches {url}
      role: fetches
      says: ['*download*', paste-site]
  - actions: invoke-webrequest invoke-restmethod curl wget
    values: {url: -uri address 0}
    needs: url
    <<: *fetch
  - actions: finger
    with: '@'
    values: {address: last}
    text: Fetches text from {address} with finger
    role: fetches
    says: ['*download*']
  - actions: interaction::callbyname
    with: '^\S+ download(?:string|data) '
    values: {url: address last}
    <<: *fetch
  - actions: .open
    with: '^(?:post|put)\b'
    values: {url: 1}
    text: Sends data to {url}
    role: fetches
    fills_object: true
    says: *sends
  - actions: .open
    with: '^get\b'
    values: {url: 1}
    fills_object: true
    <<: *fetch
  - actions: .load .navigate .navigate2 xmlreader::create
    with: '^https?://'
    values: {url: 0}
    fills_object: true
    <<: *fetch
  - actions: webrequest::create httpwebrequest::create webrequest::createhttp ftpwebrequest::create
    values: {url: 0}
    <<: *fetch
    text: Makes a request to {url}
  - actions: .add
    origin: httplistener
    with: '^https?://'
    values: {url: 0}
    text: Serves web requests at {url}
    role: connects
    says: [raw-socket]
  - actions: webproxy webproxy::new
    values: {proxy: 0}
    needs: proxy
    text: Prepares to use the web proxy {proxy}
  - actions: networkcredential networkcredential::new
    with: '^\S+ \S'
    values: {account: 0}
    needs: account
    text: Prepares to log on as {account}
  - actions: sqlconnection sqliteconnection oledbconnection odbcconnection
    values: {database: 0}
    text: Prepares to open a database[ ({database})]
  - actions: namedpipeserverstream namedpipeclientstream
    values: {pipe: all}
    text: Opens a named pipe[ ({pipe})]
  - actions: .uploadfile .uploadfileasync
    values: {url: 0, source: last}
    text: Uploads {source}[, {file},] to {url}
    role: fetches
    says: *sends
  - actions: .uploadstring .uploaddata .uploadvalues .uploadstringasync .uploaddataasync .postasync
    values: {url: 0, data: collected}
    text: Sends data[, with the output of {data},] to {url}
    role: fetches
    says: *sends
  - actions: udpclient udpclient::new
    with: '^\d+(?: |$)'
    values: {port: 0}
    text: Opens a UDP socket on port {port}
    role: connects
    fills_object: true
    says: [raw-socket]
  - actions: tcpclient tcpclient::new udpclient udpclient::new .connect .connectasync .beginconnect
    with: '^\S+ (?:\d+|…|\$\{\S+)(?: |$)'
    values: {host: 0, port: 1}
    text: Connects to {host}[ on port {port}]
    role: connects
    fills_object: true
    says: [raw-socket, probe-port]
  - actions: tcplistener tcplistener::new
    with: '.'
    values: {port: 1 earlier:1 0}
    text: Listens for connections[ on port {port}]
    role: connects
    says: [raw-socket]
  - actions: .send
    origin: networkinformation\.ping
    with: '^\S+ \d+ \S'
    values: {host: 0}
    text: Sends data in ICMP echo requests to {host}
    role: connects
    is_key: true
  - actions: send-mailmessage
    values: {recipient: -to, host: -smtpserver, source: -attachments}
    text: Sends mail[ to {recipient}][ through {host}][, with {source} attached]
    role: connects
    says: [send-mail]
  - actions: smtpclient smtpclient::new
    values: {host: 0}
    text: Prepares to send mail[ through {host}]
    role: connects
    says: [send-mail]
  - actions: .send
    origin: smtpclient
    with: '^\S+@\S+ \S+@'
    values: {sender: 0, recipient: 1, data: collected}
    text: Sends mail[, with the output of {data},] from {sender} to {recipient}
    is_key: true
    says: [send-mail]
  - actions: mailmessage mailmessage::new
    with: '^\S+@\S+ \S+@'
    values: {sender: 0, recipient: 1}
    text: Prepares mail from {sender} to {recipient}
    is_key: true
    says: [send-mail]
  - actions: resolve-dnsname nslookup
    with: '\btxt\b'
    values: {host: -name domain}
    text: Asks DNS for the text records of {host}
    role: fetches
    says: [dns-text-query]

  # Files
  - actions: set-content add-content out-file tee-object export-csv export-clixml
    values: {path: -filepath -path -literalpath, address: inner-address, message: prose}
    needs: path
    <<: &write
      text: Writes[ {what} to] {path}[, with data from {input}][, whose text names {address}][, saying {message}]
      then: writes it to {path}
      role: writes
  - actions: file::writealltext file::writeallbytes file::writealllines file::appendalltext file::create
      file::openwrite streamwriter streamwriter::new .savetofile .createtextfile
    with: '[.\\]'
    values: {path: 0, address: inner-address, message: prose, input: &input 'from:get-content from:::readalltext from:::readallbytes
        from:::readlines from:::readalllines'}
    <<: *write
  - actions: new-item
    with: '^(?!.*(?:hk[a-z_]+|registry|function|alias|env|variable):)(?=.*-value ).*-itemtype file\b'
    values: {path: -path, address: inner-address, message: prose}
    needs: path
    <<: *write
  - actions: .save
    origin: drawing\.
    values: {path: 0}
    <<: *write
    text: Saves a picture to {path}
    is_key: true
  - actions: echo type set
    values: {path: '> >>'}
    needs: path
    <<: *write
  - actions: copy-item
    values: {source: -path -literalpath, path: -destination}
    <<: &copy
      text: Copies {source}[, {file},] to {path}
      then: copies it to {path}
      role: writes
  - actions: copy xcopy robocopy file::copy .copyfile
    values: {source: 0, path: 1}
    <<: *copy
  - actions: move-item rename-item move ren rename file::move .movefile
    values: {source: -path -literalpath 0, path: -destination -newname 1}
    text: Moves {source}[, {file},] to {path}
    then: moves it to {path}
    role: writes
  - actions: expand-archive zipfile::extracttodirectory
    values: {source: -path -literalpath 0, path: -destinationpath 1}
    <<: &unpack
      text: Unpacks {source}[, {file},] into {path|a folder}
      then: unpacks it into {path|a folder}
      makes: a file
      role: writes
  - actions: tar
    with: '^-?[a-z]*x[a-z]*f '
    values: {source: archive, path: -c}
    <<: *unpack
  - actions: compress-archive zipfile::createfromdirectory
    values: {source: -path -literalpath 0, path: -destinationpath 1}
    text: Packs {source|files} into {path}
    role: writes
    says: [archive-files]
  - actions: certutil
    with: '[-/]decode'
    values: {source: 0, path: 1}
    text: Decodes {source}[, {file},] to {path} with certutil
    then: decodes it to {path}
    role: writes
    says: [certutil-decode]
  - actions: .createshortcut
    values: {path: 0}
    text: Makes or opens the shortcut {path|that it is given}
    role: writes
    says: [create-shortcut]
  - actions: .targetpath
    values: {command: 0, arguments: 'set:arguments'}
    needs: command
    text: Points a shortcut at {command}[ {arguments}]
    role: schedules
  - actions: remove-item
    with: '(?:^| )(?:hk[a-z_]+:|registry::)'
    values: {key: -path -literalpath}
    text: Deletes the registry key {key}
    says: [delete-file, set-registry-value]
  - actions: del erase rd rmdir
    values: {path: every}
    needs: path
    text: Deletes {path}
    says: [delete-file]
  - actions: remove-item
    with: '^(?:-\w+(?: |$))*$'
    values: {path: 'from:get-childitem'}
    needs: path
    text: Deletes files that it finds in {path}
    says: [delete-file]
  - actions: remove-item file::delete directory::delete .deletefile
    values: {path: -path -literalpath 0}
    needs: path
    text: Deletes {path}
    says: [delete-file]

  # Programs and code
  - actions: powershell pwsh
    values: {path: -file -f}
    text: Starts PowerShell[ on {path}][, {file}]
    role: opens
    says: ['*download*', start-powershell, bypass-execution-policy, obfuscated-code]
  - actions: start-process
    with: '^(?:-filepath )?https?://'
    values: {url: -filepath}
    text: Opens {url}
    role: starts
  - actions: start-process
    values: {path: -filepath, arguments: -argumentlist -args}
    <<: &start
      text: Starts {path|a program whose name was not worked out}[, {file},][ with the arguments {arguments}][, on {given}]
      then: starts it
      role: starts
      says: ['*download*', com-shell-run, run-batch-file, run-script-host, start-powershell, obfuscated-code,
        run-other-interpreter, script-from-drop-folder, start-carved-file, run-msi, rundll32-dll, regsvr32-dll, mshta-local]
  - actions: process::start .start
    origin: diagnostics\.process
    values: {path: 'set:filename', arguments: 'set:arguments'}
    needs: path
    <<: *start
  - actions: invoke-item process::start .shellexecute
    values: {path: -path -literalpath 0, arguments: 1}
    needs: path
    <<: *start
  - actions: .create
    only_for: wmi-create-process
    values: {path: 0}
    needs: path
    <<: *start
  - actions: .filename
    origin: diagnostics\.process
    values: {path: 0, arguments: 'set:arguments'}
    needs: path
    text: Prepares to start {path}[ with the arguments {arguments}]
    prepares: true
    is_key: true
  - actions: .username
    origin: diagnostics\.process
    values: {account: 0}
    text: Prepares to start a program as {account|another user}
    is_key: true
  - actions: .run .exec
    with: '[a-z]{3}'
    values: {path: 0}
    <<: *start
  - actions: wscript cscript mshta rundll32 regsvr32 msiexec installutil regasm regsvcs msbuild python java node
    with: '.'
    values: {path: program, arguments: all}
    <<: *start
  - actions: <program>
    values: {path: program, arguments: all}
    <<: *start
  - actions: <start>
    values: {path: 0}
    <<: *start
  - actions: <document>
    <<: *start
    text: Opens {path}[, {file}]
    then: opens it
  - actions: <run>
    origin: ^(?:io\.compression\.)?(?:gzip|deflate)stream
    values: {language: name}
    <<: &run
      text: Decompresses {what|text} and runs it as {language} code
      then: runs it as {language} code
      role: runs
      says: ['*download*', run-text-as-code, obfuscated-code]
  - actions: <run>
    origin: createdecryptor|convertto-securestring
    values: {language: name}
    <<: *run
    text: Decrypts {what|text} and runs it as {language} code
  - actions: <run>
    origin: ^convert::frombase64string
    values: {language: name, input: *input}
    <<: *run
    text: Decodes {what|text}[ that it takes from {input}] from base64 and runs it as {language} code
  - actions: <run>
    values: {language: name, input: *input}
    <<: *run
    text: Runs {what|text}[ that it makes from {input}] as {language} code
    says: ['*download*', run-text-as-code]
  - actions: assembly::load
    with: '^(?:(?:<bytes>|…|\$\{[^ ]*)?$|\d+ \d)'
    <<: &load
      values: {input: *input}
      text: Loads[ {what} as] a .NET program in memory[, which it makes from {input}]
      then: loads it as a .NET program in memory
      role: loads
      is_key: true
      says: ['*download*', load-assembly-from-memory]
  - actions: .load
    only_for: load-assembly-from-memory
    <<: *load
  - actions: .load
    origin: appdomain|getdomain
    with: '^(?:<bytes>|…|\$\{[^ ]*)?$'
    <<: *load
  - actions: interaction::callbyname
    with: '^\S+ load \S+ (?:<bytes>|…|\$\{)'
    <<: *load
  - actions: add-type
    values: {address: inner-address, calls: inner-calls}
    needs: address
    text: Compiles code that names {address}[ and uses {calls}][, with which it can {purposes}]
    is_key: true
    says: [compile-code]
  - actions: add-type
    values: {calls: inner-calls}
    needs: calls
    text: Compiles code that uses {calls}[, with which it can {purposes}]
    is_key: true
    says: [compile-code]
  - actions: func
    with: '^[\w.]+ \w{6}'
    values: {calls: 1}
    <<: &declare
      text: Prepares to call the Windows API ({calls})[, with which it can {purposes}]
      is_listed: true
  - actions: .definepinvokemethod
    values: {calls: 0}
    needs: calls
    <<: *declare
  - actions: <declared>
    <<: *declare
  - actions: .getmethod .definemethod
    with: '^(?-i:[A-Z]\w+[a-z][AW])\b'
    values: {calls: 0}
    <<: *declare
  - actions: func_get_proc_address func_get_delegate_type
    text: Uses the helper functions of Cobalt Strike's PowerShell loader
    says: [attack-framework]
  - actions: .compileassemblyfromsource
    text: Compiles {what|source code} into a .NET program
    role: loads
    is_key: true
    says: [compile-code]
  - actions: .invoke .invokemember .entrypoint
    after: loads
    with: &target '\.exe\b|://|//:s?ptth'
    values: {method: 'from:.getmethod', type: 'from:.getmethod/.gettype', arguments: all, program: injected,
      address: backwards}
    <<: &call
      text: Calls[ the method {method} of][ the type {type} in] the loaded program[ with {arguments}][, which is
        {address} backwards][, likely to run a payload inside {program}]
      is_key: true
      is_listed: true
  - actions: .invoke
    after: loads
    origin: (?:assembly::|^\.)load$|compileassembly
    values: {method: 'from:.getmethod', type: 'from:.getmethod/.gettype', program: injected}
    needs: type
    <<: *call
  - actions: .invoke
    after: loads
    origin: ^\.entrypoint$
    text: Starts the loaded program at its entry point
    is_key: true
  - actions: marshal::copy
    with: ' [1-9]\d?$'
    <<: &patch
      values: {size: 3, function: patched}
      needs: function
      text: Writes {size} bytes over {function} in memory, which turns off that part of Windows' scanning or logging
      is_key: true
      says: [run-shellcode]
  - actions: <method>
    named: '\w+::copy$'  # Marshal, under a name that the script gave it
    with: '^<bytes> 0 \S+ [1-9]\d?$'
    <<: *patch
  - actions: marshal::copy
    only_for: run-shellcode
    with: ' (?:[1-9]|1[0-2])$'
    values: {size: 3}
    text: Writes {size} bytes over code in memory, as a patch does
    is_key: true
    says: [run-shellcode]
  - actions: marshal::copy
    only_for: run-shellcode
    values: {size: 3}
    text: Copies the code[ ({size} bytes)] into that memory
  - actions: <method>
    after: loads
    named: &own '(?x)(?!(?:io|diagnostics|net|text|reflection|runtime|threading|microsoft|security|windows|drawing|web|xml|data
      |management|linq|collections|globalization|directoryservices|componentmodel|codedom)\.|(?:environment|convert|uri
      |math|array|string|char|byte|u?int\w*|gc|console|appdomain|activator|bitconverter|buffer|date\w+|guid|regex|enum
      |type|time\w+|scriptblock|powershell|runspacefactory|object|double|random|version|ps\w+)::)[\w.]+::(?!new$)'
    with: *target
    values: {call: call, program: injected}
    text: Calls {call}[, likely to run a payload inside {program}]
    is_key: true
  - actions: <method>
    after: loads compiles
    named: *own
    values: {call: call}
    text: Calls {call}
    is_listed: true
  - actions: invoke-shellcode
    values: {command: command}
    text: "Calls a tool that runs machine code in memory: {command}"
    is_key: true
    says: [inject-process]
  - actions: <command>
    after: runs
    named: invoke-(?!command|[wc]immethod|wmimethod)
    values: {command: command}
    text: Calls {command}
    is_key: true
  - actions: <command>
    with: '(?:^| )(?:https?://\S|(?:\d{1,3}\.){3}\d{1,3}(?:[ :]|$))'
    named: '(?!(?:new-object|set-variable|add-member|ping|cmd|start|call|set)$|test-|get-)[a-z][\w-]+$'
    values: {command: command}
    text: Runs {command}
    is_listed: true
    is_key: true

  # What is no action
  - actions: <executable>
    text: Carries an encoded program ({type})
    is_key: true
  - actions: <address>
    text: Carries binary data that holds the address {address}
    is_key: true
  - actions: <mentioned>
    text: Also names {mentioned}, whose use was not followed
    is_key: true
  - actions: <word>
    text: 'Has words in code that was not followed: {word}'
    is_key: true
  - actions: <block>
    text: Is one block of {size} characters of data, with no command[, and looks like base64 {direction}]
    is_key: true
  - actions: <uncalled>
    text: Defines but does not call {function}[, which takes {parameters}][, and whose help says {message}]
    is_key: true
  - actions: <call>
    text: Also calls {call}
    is_filler: true
  - actions: <pattern>
    text: Has tests for text that fits {pattern}
    is_filler: true

  # The user's desktop
  - actions: set-clipboard clipboard::settext
    values: {data: -value 0}
    text: Puts {data|text} on the clipboard
    is_key: true
  - actions: .paste
    origin: textbox
    text: Reads the clipboard through a text box
    is_key: true
  - actions: .sendkeys sendkeys::sendwait sendkeys::send
    text: Sends keystrokes to the active window
  - actions: messagebox::show .popup interaction::msgbox
    values: {message: 0}
    needs: message
    text: Shows a box that says {message}
  - actions: application
    named: '(?:outlook|excel|word|internetexplorer)\.'
    values: {program: name}
    text: Controls {program} through COM
  - actions: .createencryptor
    text: Encrypts data

  # What is told only where little else is known
  - actions: write-host write-output write-verbose write-warning
    with: '\w \w'
    values: {message: -object -message -inputobject 0}
    needs: message
    text: Prints {message}
    is_filler: true
  - actions: get-content io.file::readalltext io.file::readallbytes io.file::readalllines io.file::openread
    values: {path: -path -literalpath 0}
    needs: path
    text: Reads {path}
    is_filler: true
  - actions: .write .writeline .send
    origin: sockets\.(?:tcp|udp|socket)
    text: Sends data over a socket
    is_filler: true

  # What stays on the host
  - actions: set-itemproperty new-itemproperty
    with: 'shell folders -name startup '
    values: {key: -path -literalpath, data: -value}
    text: Makes {data|another folder} the Startup folder, whose files run at logon, in {key}
    is_listed: true
    is_key: true
    says: [set-registry-value, startup-folder]
  - actions: set-itemproperty new-itemproperty
    with: '(?:^| )(?:hk[a-z_]+|registry:):|…|\$\{'
    values: {key: -path -literalpath, name: -name, data: -value, input: *input}
    <<: &registry
      text: Sets[ the value {name} of] {key}[ to {data}][, with data from {input}]
      role: schedules
      says: [set-registry-value]
  - actions: reg
    with: '^add .*fdb00e52-a214-4aa1-8fba-4357bb0072ec.*/d '
    values: {key: 1, data: /d}
    text: Points the COM class of the Antimalware Scan Interface at {data}, to turn it off, in {key}
    is_key: true
    says: [set-registry-value, com-hijack]
  - actions: reg
    with: '^add\b'
    values: {key: 1, name: /v, data: /d}
    <<: *registry
  - actions: registry::setvalue
    values: {key: 0, name: 1, data: 2}
    <<: *registry
  - actions: .regwrite
    values: {key: 0, data: 1}
    <<: *registry
  - actions: new-item set-item
    with: '(?:^| )(?:hk[a-z_]+|registry:):'
    values: {key: -path, data: -value}
    <<: *registry
    text: Creates the registry key {key}[ with the value {data}]
  - actions: schtasks
    with: '^(?=.*[-/]create)(?=.*[-/]sc minute\b)'
    values: {task: /tn -tn, command: /tr -tr, interval: /mo -mo, host: /s, account: /ru -ru}
    text: Creates a scheduled task[ named {task}][ on {host}], which runs {command|a command}[ as {account}] every
      {interval|1} min
    role: schedules
    is_key: true
    says: &scheduling [persist-download, scheduled-task, scheduled-hidden-script, autostart-from-temporary-folder]
  - actions: schtasks
    with: '[-/]create'
    values: {task: /tn -tn, command: /tr -tr, schedule: /sc -sc, interval: /mo -mo, host: /s, path: /xml,
      account: /ru -ru}
    <<: &task
      text: Creates a scheduled task[ named {task}][ on {host}][ from {path}][, which runs {command}][, as {account}][,
        on the schedule {schedule}][ {interval}]
      role: schedules
      is_key: true
      says: *scheduling
  - actions: new-scheduledtaskaction
    values: {command: -execute, arguments: -argument}
    text: Prepares a task to run {command}[ {arguments}]
    prepares: true
    role: schedules
    says: [persist-download, scheduled-task, scheduled-hidden-script]
  - actions: register-scheduledtask register-scheduledjob .registertaskdefinition .registertask
    values: {task: -taskname -name 0, command: earlier:-execute, interval: minutes, account: -user}
    <<: *task
    text: Creates a scheduled task[ named {task}][, which runs {command}][, as {account}][, every {interval} min]
  - actions: schtasks
    with: '[-/]change'
    values: {task: /tn -tn, command: /tr -tr}
    needs: command
    <<: *task
    text: Changes a scheduled task[ named {task}] to run {command}
  - actions: schtasks
    with: '[-/]run\b'
    values: {task: /tn -tn}
    text: Runs a scheduled task[ named {task}]
  - actions: schtasks unregister-scheduledtask
    with: '[-/]delete|-taskname'
    values: {task: /tn -tn -taskname}
    text: Deletes a scheduled task[ named {task}]
  - actions: new-service
    values: {service: -name 0, command: -binarypathname 1}
    <<: &service
      text: Creates a service[ named {service}][, which runs {command}]
      role: schedules
      is_key: true
      says: [create-service, service-runs-shell]
  - actions: sc
    with: '^create\b'
    values: {service: 1, command: binpath=}
    <<: *service
  - actions: sc
    with: '^\\\\\S+ (?:create|config)\b'
    values: {host: 0, service: 2, command: binpath=}
    needs: command
    <<: *service
    text: Sets the service {service} on {host} to run {command}
    says: [create-service, change-service-program, service-runs-shell, remote-service]
  - actions: sc
    with: '^config\b'
    values: {service: 1, command: binpath=}
    needs: command
    <<: *service
    text: Changes the service {service} to run {command}
    says: [create-service, change-service-program]
  - actions: net net1
    with: '^user .*/add'
    values: {account: 1}
    <<: &account
      text: Creates the account {account}
      is_key: true
      says: [create-account]
  - actions: new-localuser new-aduser
    values: {account: -name 0}
    <<: *account
  - actions: net net1
    with: '^(?:local)?group .*/add'
    values: {group: 1, account: 2}
    needs: account
    <<: &member
      text: Adds {account} to the group {group}
      is_key: true
      says: [add-administrator]
  - actions: add-localgroupmember add-adgroupmember
    values: {group: -group -identity 0, account: -member -members 1}
    <<: *member

  # Processes and services
  - actions: mutex mutex::new
    values: {name: 1}
    needs: name
    text: Takes the mutex {name}
  - actions: stop-process taskkill
    values: {process: '-name -processname /im from:get-process'}
    needs: process
    text: Ends the process {process}
    says: [stop-process]
  - actions: stop-service
    values: {service: -name -displayname 0}
    needs: service
    <<: &stop
      text: Stops the service {service}
      says: [stop-service]
  - actions: net net1 sc
    with: '^stop\b'
    values: {service: 1}
    <<: *stop
