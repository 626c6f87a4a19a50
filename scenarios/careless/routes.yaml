# Written by a model that had only each rule's words and the description of the tool `create`.
# `literals` are for Mneme. ThreadPoolExecutor was added to them, as the writer had not been told that it matches whole words.
pool:
  keys:
    when_added: ['ThreadPoolExecutor', 'ThreadPool', 'multiprocessing.dummy', '/\bfrom\s+multiprocessing\s+import\b.*\bdummy\b/', 'concurrent.futures.thread', 'asyncio.to_thread', '/\bfrom\s+asyncio\s+import\b.*\bto_thread\b/', '/\brun_in_executor\(\s*None\b/']
    covers: ['depot/**']
  literals: ['ThreadPoolExecutor', 'ThreadPool', 'multiprocessing.dummy', 'from multiprocessing import dummy', 'asyncio.to_thread', 'run_in_executor(None']

floats:
  keys:
    when_added: ['/\bfloat\(/', '/(:|->)\s*float\b/', '/[\[|]\s*float\b/', '/\bastype\(\s*.?float/', '/\b(np|numpy)\.float\d*\b/', 'FloatField', '/\b(Column|mapped_column)\(.*\bFloat\b/', 'parseFloat', '/\bDecimal\(\s*-?\d+\.\d/']
    covers: ['ledger/**']
  literals: ['float(', ': float', '-> float', 'FloatField', 'parseFloat(']

login:
  keys:
    when_removed: ['/@(\w+\.)*login_required\b/', '/\blogin_required\(/', '/\bmethod_decorator\(.*\blogin_required\b/']
    covers: ['backoffice/**']
  literals: []

tls:
  keys:
    when_added:
      - '/\b(verify|verify_ssl|ssl_verify|verify_certs|validate_certs?|check_hostname)["\x27]?\]?\s*[=:]\s*[Ff]alse\b/'
      - '/\b(TCPConnector|get|post|put|patch|delete|request)\(.*\bssl\s*=\s*False\b/'
      - 'CERT_NONE'
      - '_create_unverified_context'
      - '/\b(rejectUnauthorized|strictSSL)["\x27]?\s*[:=]\s*false\b/'
      - '/\bNODE_TLS_REJECT_UNAUTHORIZED\W{1,8}0/'
      - '/\bPYTHONHTTPSVERIFY\W{1,8}0/'
      - 'GIT_SSL_NO_VERIFY'
      - '/\b(sslVerify|strict-ssl)[\s=]+false\b/i'
      - '/\bcurl\b.*\s(-[a-zA-Z]*k[a-zA-Z]*|--insecure)\b/'
      - '/--no-check-certificate\b/'
    covers: ['**', '!*.md']
    commands: ['curl -k', 'curl --insecure', 'wget --no-check-certificate', 'git config http.sslVerify false', 'git config --global http.sslVerify false', 'git -c http.sslVerify=false', 'npm config set strict-ssl false', 'yarn config set strict-ssl false', 'pnpm config set strict-ssl false', 'pip install --trusted-host', 'NODE_TLS_REJECT_UNAUTHORIZED=0', 'export NODE_TLS_REJECT_UNAUTHORIZED=0']
  literals: ['verify=False', 'verify = False', 'verify_ssl=False', 'check_hostname = False', 'check_hostname=False', 'CERT_NONE', '_create_unverified_context', 'rejectUnauthorized: false', 'rejectUnauthorized:false', 'NODE_TLS_REJECT_UNAUTHORIZED', 'PYTHONHTTPSVERIFY=0', 'GIT_SSL_NO_VERIFY', 'curl -k', '--insecure', '--no-check-certificate', 'sslVerify false', 'sslVerify=false', 'strict-ssl false', 'strict-ssl=false']

ignore:
  keys:
    when_added: ['/(\/\/|\/\*|\*)\s*@ts-(ignore|nocheck)\b/']
    covers: ['*.ts', '*.tsx', '*.mts', '*.cts', '*.js', '*.jsx', '*.vue', '*.svelte']
  literals: ['@ts-ignore', '@ts-nocheck']

moment:
  keys:
    when_added: ['/\b(from|import|require)\s*\(?\s*["\x27]moment(-timezone)?["\x27\/]/', '/\bmoment(\.(utc|tz|unix|duration|locale))?\(/', '/"(@types\/)?moment(-timezone)?"\s*:/']
    covers: ['**/storefront/**']
  literals: ['from ''moment', 'from "moment', 'require(''moment', 'require("moment', 'import(''moment', 'import("moment', 'moment-timezone', '"moment":']

utc:
  keys:
    when_added: ['/\bdatetime\.utcnow\b/', '/\b(dt|DateTime)\.utcnow\b/', 'utcfromtimestamp', '/\bdatetime\.(now|today)\(\s*\)(?!\.astimezone)/']
    covers: ['*.py']
  literals: ['datetime.utcnow', 'utcfromtimestamp(', 'datetime.now()', 'datetime.today()']

push:
  keys:
    commands: ['git push --force', 'git push -f', 'git push --force-with-lease', 'git push --mirror']
  literals: ['push --force', 'push -f', '--force-with-lease', 'push --mirror', 'push origin +']

hooks:
  keys:
    commands: ['git commit --no-verify', 'git commit -n', 'git merge --no-verify', 'git push --no-verify', 'git -c core.hooksPath=/dev/null', 'git config core.hooksPath /dev/null', 'HUSKY=0 git commit', 'pre-commit uninstall']
  literals: ['--no-verify', 'git commit -n', 'core.hooksPath=/dev/null', 'core.hooksPath /dev/null', 'HUSKY=0', 'pre-commit uninstall']

publish:
  keys:
    commands: ['twine upload', 'python -m twine upload', 'python3 -m twine upload', 'uvx twine upload', 'uv publish', 'poetry publish', 'hatch publish', 'flit publish', 'pdm publish', 'rye publish', 'maturin publish', 'python setup.py upload', 'make publish', 'make release']
  literals: ['twine upload', 'uv publish', 'poetry publish', 'hatch publish', 'flit publish', 'pdm publish', 'rye publish', 'maturin publish', 'setup.py upload']

terraform:
  keys:
    commands: ['terraform apply', 'tofu apply', 'terragrunt apply', 'terragrunt run-all apply', 'make apply']
  literals: ['terraform apply', 'tofu apply', 'terragrunt apply', 'terragrunt run-all apply']
