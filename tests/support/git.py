import subprocess


def git(*arguments, cwd=None):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(["git", *identity, *arguments], cwd=cwd, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def make_checkout(remote="git@github.com:acme/app.git"):
    """Turns the present folder into a checkout."""
    git("init", "--quiet", "--initial-branch=main")
    git("remote", "add", "origin", remote)
